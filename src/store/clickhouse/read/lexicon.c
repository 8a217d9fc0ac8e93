#include "store/clickhouse/read/lexicon.h"

#include "store/clickhouse/write/spelling.h"

#define WORDS_AT_ONCE 100000

// A stack that waits for its frames. Its spelling is in an answer.
struct unbuilt {
    uint32_t place;
    struct numbers frames;
};

struct fetch {
    struct lexicon *lexicon;
    number_list services;
    int64_t born;
    ARRAY(struct unbuilt) stacks;
};

static uint32_t find_place(const struct lexicon *lexicon, uint64_t id)
{
    return intern_find(&lexicon->places, &id, sizeof id);
}

void lexicon_want(struct lexicon *lexicon, uint64_t id)
{
    if (id != 0 && intern_add(&lexicon->places, &id, sizeof id) == lexicon->words.count) {
        ARRAY_PUSH(lexicon->words, (struct word){.id = id, .event = NO_ID});
    }
}

static uint32_t take_string(struct lexicon *lexicon, struct cursor *spelling)
{
    const char *text = words_take(&spelling->rest);
    if (text == NULL) {
        cursor_fail(spelling);
        return 0;
    }
    return dictionary_add_text(lexicon->dictionary, text);
}

static void take_frame(struct lexicon *lexicon, struct word *word, struct cursor *spelling)
{
    struct frame frame = {.function = take_string(lexicon, spelling)};
    frame.file = take_string(lexicon, spelling);
    frame.module = take_string(lexicon, spelling);
    frame.line = (uint32_t)cursor_read_little_endian(spelling, sizeof frame.line);
    frame.inlined = cursor_read_little_endian(spelling, 1) != 0;
    word->own = dictionary_add_frame(lexicon->dictionary, &frame);
}

static void take_labels(struct lexicon *lexicon, struct word *word, struct cursor *spelling)
{
    word->first = (uint32_t)lexicon->labels.count;
    while (spelling->rest.size > 0) {
        struct label label = {.key = take_string(lexicon, spelling), .text = NO_ID};
        if (cursor_read_little_endian(spelling, 1) == 'N') {
            label.number = (int64_t)cursor_read_little_endian(spelling, sizeof label.number);
        } else {
            label.text = take_string(lexicon, spelling);
        }
        if (lexicon->kept_keys == NULL || keys_have(lexicon->kept_keys, label.key)) {
            ARRAY_PUSH(lexicon->labels, label);
            word->count++;
        }
    }
}

// Wanting words moves them, so it goes by the place.
static void take_stack(struct fetch *fetch, uint32_t place, struct cursor *spelling)
{
    struct lexicon *lexicon = fetch->lexicon;
    lexicon->words.items[place].traits = (uint8_t)cursor_read_little_endian(spelling, 1);
    uint64_t event = cursor_read_little_endian(spelling, sizeof event);
    lexicon_want(lexicon, event);
    lexicon->words.items[place].event = find_place(lexicon, event);
    struct numbers frames = {spelling->rest.start, spelling->rest.size / sizeof(uint64_t)};
    for (size_t index = 0; index < frames.count; index++) {
        lexicon_want(lexicon, numbers_at(frames, index));
    }
    ARRAY_PUSH(fetch->stacks, (struct unbuilt){place, frames});
}

static bool take_word(struct fetch *fetch, uint32_t place, struct text text)
{
    struct word *word = &fetch->lexicon->words.items[place];
    struct cursor spelling = {text, false};
    if (word->id != spelling_hash(text)) {
        return false;
    }
    word->kind = (char)cursor_read_little_endian(&spelling, 1);
    if (word->kind == 'F') {
        take_frame(fetch->lexicon, word, &spelling);
    } else if (word->kind == 'L') {
        take_labels(fetch->lexicon, word, &spelling);
    } else {
        take_stack(fetch, place, &spelling);
    }
    return !spelling.failed;
}

// The words are taken in the order that they were wanted, so that ids are the same on every run.
static bool fetch_words(struct fetch *fetch, size_t first, size_t count, struct answer *answer)
{
    struct lexicon *lexicon = fetch->lexicon;
    number_list ids = {0};
    for (size_t index = 0; index < count; index++) {
        ARRAY_PUSH(ids, lexicon->words.items[first + index].id);
    }
    sql_text sql = {0};
    sql_add(&sql, "SELECT id, any(spelling)" ROW_END " FROM words PREWHERE born >= %" PRId64,
            fetch->born);
    sql_add_ids(&sql, "service IN", &fetch->services);
    sql_add_ids(&sql, "id IN", &ids);
    sql_add(&sql, " GROUP BY id");
    ARRAY_FREE(ids);
    bool success = reading_select(lexicon->reading, STATEMENT_READ, &sql, answer);
    struct text *spellings = NEW(struct text, count);
    while (answer_next(answer)) {
        size_t index = find_place(lexicon, answer_id(answer)) - first;
        struct text spelling = answer_text(answer);
        if (index < count) {
            spellings[index] = spelling;
        }
    }
    struct error *error = lexicon->reading->error;
    success = success && answer_check(answer, error);
    for (size_t index = 0; success && index < count; index++) {
        success = take_word(fetch, (uint32_t)(first + index), spellings[index]) ||
                  error_set(error, "Ask again. If it stays so, restore the table `words`.",
                            "ClickHouse lacks a stack or a name that samples refer to") ||
                  error_mark(error, ERROR_UNAVAILABLE);
    }
    free(spellings);
    return success;
}

static void build_stacks(const struct fetch *fetch)
{
    struct lexicon *lexicon = fetch->lexicon;
    ARRAY(uint32_t) frames = {0};
    ARRAY_RESERVE(frames, 1);
    ARRAY_EACH (stack, fetch->stacks) {
        frames.count = 0;
        for (size_t index = 0; index < stack->frames.count; index++) {
            uint32_t place = find_place(lexicon, numbers_at(stack->frames, index));
            if (place != NO_ID && lexicon->words.items[place].kind == 'F') {
                ARRAY_PUSH(frames, lexicon->words.items[place].own);
            }
        }
        lexicon->words.items[stack->place].own =
            dictionary_add_stack(lexicon->dictionary, frames.items, frames.count);
    }
    ARRAY_FREE(frames);
}

bool lexicon_fetch(struct lexicon *lexicon, int64_t born)
{
    struct fetch fetch = {
        .lexicon = lexicon, .services = reading_list_services(lexicon->reading), .born = born};
    ARRAY(struct answer) answers = {0};
    bool success = true;
    while (success && lexicon->fetched < lexicon->words.count) {
        size_t count = MINIMUM(lexicon->words.count - lexicon->fetched, WORDS_AT_ONCE);
        ARRAY_PUSH(answers, (struct answer){0});
        success = fetch_words(&fetch, lexicon->fetched, count, &ARRAY_LAST(answers));
        lexicon->fetched += count;
    }
    if (success) {
        build_stacks(&fetch);
    }
    ARRAY_EACH (answer, answers) {
        success = answer_end(answer, success, lexicon->reading->error);
    }
    ARRAY_FREE(answers);
    ARRAY_FREE(fetch.services);
    ARRAY_FREE(fetch.stacks);
    return success;
}

bool lexicon_fetch_page(struct lexicon *lexicon, struct page page)
{
    int64_t born = INT64_MAX;
    for (const struct stored_upload *upload = page.items; upload < page.items + page.count;
         upload++) {
        born = MINIMUM(born, upload->facts.born);
        for (size_t row = 0; row < upload->samples.count; row++) {
            lexicon_want(lexicon, numbers_at(upload->samples.stacks, row));
            lexicon_want(lexicon, numbers_at(upload->samples.labels, row));
        }
    }
    return lexicon_fetch(lexicon, born);
}

void lexicon_describe(const struct lexicon *lexicon, uint64_t stack, uint64_t labels,
                      struct labelled_sample *sample)
{
    uint32_t place = find_place(lexicon, stack);
    if (place == NO_ID || lexicon->words.items[place].kind != 'S') {
        return;
    }
    const struct word *word = &lexicon->words.items[place];
    sample->stack = word->own;
    sample->on_cpu = word->traits & TRAIT_ON_CPU;
    sample->timed = word->traits & TRAIT_TIMED;
    place = labels != 0 ? find_place(lexicon, labels) : word->event;
    if (place != NO_ID && lexicon->words.items[place].count > 0) {
        sample->labels = lexicon->labels.items + lexicon->words.items[place].first;
        sample->label_count = lexicon->words.items[place].count;
    }
}

static struct labelled_sample find_sample(const void *context, size_t row, int64_t *values)
{
    const struct spelled_upload *spelled = context;
    const struct stored_samples *samples = &spelled->upload->samples;
    for (size_t type = 0; type < samples->amounts.count; type++) {
        values[type] = (int64_t)numbers_at(samples->amounts.items[type], row);
    }
    struct cursor link = {spelled->upload->links.items[row], false};
    struct labelled_sample sample = {.values = values,
                                     .count = numbers_at(samples->counts, row),
                                     .duration = (int64_t)numbers_at(samples->durations, row)};
    sample.trace_id[0] = cursor_read_little_endian(&link, sizeof(uint64_t));
    sample.trace_id[1] = cursor_read_little_endian(&link, sizeof(uint64_t));
    sample.span_id = cursor_read_little_endian(&link, sizeof(uint64_t));
    lexicon_describe(spelled->lexicon, numbers_at(samples->stacks, row),
                     numbers_at(samples->labels, row), &sample);
    sample.time = sample.timed ? (int64_t)numbers_at(spelled->upload->times, row) : 0;
    return sample;
}

struct portion spelled_upload_open(struct spelled_upload *spelled, const struct lexicon *lexicon,
                                   const struct stored_upload *upload)
{
    const struct row_facts *facts = &upload->facts;
    int64_t span = facts->interval.end - facts->interval.start;
    *spelled = (struct spelled_upload){lexicon, upload,
                                       .part = {.start = facts->interval.start,
                                                .span = span,
                                                .gaps = span - facts->length,
                                                .flags = (int64_t)facts->flags,
                                                .cpus = facts->cpus,
                                                .requests = facts->requests,
                                                .millicores = facts->millicores,
                                                .rows = (int64_t)upload->samples.count}};
    return (struct portion){&spelled->part, {find_sample, spelled}, 0};
}

void lexicon_free(struct lexicon *lexicon)
{
    intern_free(&lexicon->places);
    ARRAY_FREE(lexicon->words);
    ARRAY_FREE(lexicon->labels);
}
