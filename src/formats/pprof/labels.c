#include "formats/pprof/labels.h"

#include "base/text.h"
#include "formats/words.h"

// The first three are in the order of the standard keys, at the start of the table.
enum role {
    ROLE_THREAD,
    ROLE_TID,
    ROLE_PID,
    ROLE_TIME,
    ROLE_SPAN,
    ROLE_TRACE,
    ROLE_COUNT,
};

// Of the names with one role, the first that a sample has counts.
static const struct known_name {
    const char *name;
    enum role role;
    bool is_hex;
} NAMES[] = {
    {LABEL_THREAD, ROLE_THREAD, false},     {LABEL_TID, ROLE_TID, false},
    {LABEL_PID, ROLE_PID, false},           {"thread.name", ROLE_THREAD, false},
    {"thread name", ROLE_THREAD, false},    {"thread_name", ROLE_THREAD, false},
    {"thread native id", ROLE_TID, false}, // Python's "thread id" is pthread's, not the kernel's
    {"thread.id", ROLE_TID, false},         {"thread id", ROLE_TID, false},
    {"process.pid", ROLE_PID, false},       {"process_id", ROLE_PID, false},
    {"end_timestamp_ns", ROLE_TIME, false}, {"span_id", ROLE_SPAN, true},
    {"span id", ROLE_SPAN, false},          {"local root span id", ROLE_SPAN, false},
    {"profile_id", ROLE_SPAN, true},        {"trace_id", ROLE_TRACE, true},
};

struct choice {
    struct label *label;
    size_t name; // index in NAMES
};

void labeller_init(struct labeller *labeller, struct dictionary *dictionary)
{
    *labeller = (struct labeller){.dictionary = dictionary};
    for (size_t index = 0; index < COUNT_OF(NAMES); index++) {
        ARRAY_PUSH(labeller->keys, dictionary_add_text(dictionary, NAMES[index].name));
        labeller->highest_key = MAXIMUM(labeller->highest_key, ARRAY_LAST(labeller->keys));
    }
}

void labeller_free(struct labeller *labeller)
{
    ARRAY_FREE(labeller->keys);
}

static struct text label_text(const struct labeller *labeller, const struct label *label)
{
    struct text text;
    text.start = intern_bytes(&labeller->dictionary->strings, label->text, &text.size);
    return text;
}

// A number, or text that is one. Datadog gives a thread as "<3> [#4107]" for .NET, and as
// "4107 (80)" for Ruby.
static bool number_read(const struct labeller *labeller, const struct label *label,
                        uint64_t *number)
{
    if (label->text == NO_ID) {
        *number = (uint64_t)label->number;
        return true;
    }
    struct text text = label_text(labeller, label);
    const size_t longest = 64;
    if (text.size > longest) {
        return false;
    }
    bool is_bracketed = text_take_through(&text, "[#");
    uint64_t read = 0;
    if (!text_take_number(&text, UINT64_MAX, &read) ||
        (text.size > 0 && !text_starts_with(text, is_bracketed ? "]" : " ("))) {
        return false;
    }
    *number = read;
    return true;
}

static void id_read(const struct labeller *labeller, struct choice choice, uint64_t *words,
                    size_t count)
{
    if (choice.label == NULL) {
        return;
    }
    if (NAMES[choice.name].is_hex && choice.label->text != NO_ID) {
        word_parse_hex_id(label_text(labeller, choice.label), words, count);
    } else {
        number_read(labeller, choice.label, &words[count - 1]);
    }
}

static void label_standardise(const struct labeller *labeller, struct label *label, enum role role)
{
    uint32_t key = labeller->keys.items[role];
    uint64_t number = 0;
    if (role == ROLE_THREAD) {
        label->key = key;
    } else if (number_read(labeller, label, &number)) {
        *label = (struct label){key, NO_ID, (int64_t)number};
    }
}

void labeller_apply(const struct labeller *labeller, label_list *labels,
                    struct labelled_sample *sample)
{
    struct choice choices[ROLE_COUNT] = {0};
    ARRAY_EACH (label, *labels) {
        for (size_t name = 0; label->key <= labeller->highest_key && name < COUNT_OF(NAMES);
             name++) {
            struct choice *choice = &choices[NAMES[name].role];
            if (label->key == labeller->keys.items[name] &&
                (choice->label == NULL || name < choice->name)) {
                *choice = (struct choice){label, name};
            }
        }
    }
    for (enum role role = ROLE_THREAD; role <= ROLE_PID; role++) {
        if (choices[role].label != NULL && choices[role].name != role) {
            label_standardise(labeller, choices[role].label, role);
        }
    }
    id_read(labeller, choices[ROLE_SPAN], &sample->span_id, 1);
    id_read(labeller, choices[ROLE_TRACE], sample->trace_id, 2);

    struct label *stamp = choices[ROLE_TIME].label;
    uint64_t time = 0;
    if (stamp != NULL && number_read(labeller, stamp, &time) && time <= INT64_MAX) {
        sample->timed = true;
        sample->time = (int64_t)time;
        memmove(stamp, stamp + 1, (&ARRAY_LAST(*labels) - stamp) * sizeof *stamp);
        labels->count--;
    }
    sample->labels = labels->items;
    sample->label_count = labels->count;
}
