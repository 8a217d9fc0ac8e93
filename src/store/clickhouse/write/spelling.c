#include "store/clickhouse/write/spelling.h"

void novelties_free(struct novelties *novelties)
{
    ARRAY_FREE(novelties->rows);
    ARRAY_FREE(novelties->marks);
    ARRAY_FREE(novelties->ends);
}

struct speller speller_begin(const struct clickhouse *store, const struct sample_table *table,
                             uint64_t service, int64_t born, struct novelties *novelties)
{
    const struct dictionary *dictionary = table->dictionary;
    size_t sets = table->label_sets.entries.count + 1;
    return (struct speller){
        .store = store,
        .table = table,
        .service = service,
        .born = born,
        .novelties = novelties,
        .seed = hash_number((uint64_t)born, service),
        .event_key = intern_find(&dictionary->strings, LABEL_EVENT, strlen(LABEL_EVENT)),
        .frames = NEW(uint64_t, dictionary->frames.entries.count),
        .is_frame_offered = NEW(bool, dictionary->frames.entries.count),
        .stacks = NEW(struct spelled_stack, dictionary->stacks.entries.count),
        .label_sets = NEW(uint64_t, sets),
        .events = NEW(uint64_t, sets),
    };
}

void speller_end(struct speller *speller)
{
    free(speller->frames);
    free(speller->is_frame_offered);
    free(speller->stacks);
    free(speller->label_sets);
    free(speller->events);
    ARRAY_FREE(speller->spelling);
}

static void spell_kind(struct speller *speller, char kind)
{
    speller->spelling.count = 0;
    ARRAY_PUSH(speller->spelling, kind);
}

static void spell_string(struct speller *speller, uint32_t string)
{
    words_add(&speller->spelling, dictionary_string(speller->table->dictionary, string));
}

uint64_t spelling_hash(struct text spelling)
{
    uint64_t hash = hash_text(spelling, 0);
    return MAXIMUM(hash, (uint64_t)HEAD_KINDS);
}

// Returns whether the word that was just spelled is new.
static bool offer(struct speller *speller, uint64_t id)
{
    uint64_t mark = id ^ speller->seed;
    if (mark_is_known(speller->store, mark)) {
        return false;
    }
    byte_list *rows = &speller->novelties->rows;
    ROW_ADD_COLUMNS(rows, speller->service, id, speller->born);
    row_add_text(rows, bytes_text(speller->spelling));
    ARRAY_PUSH(speller->novelties->marks, mark);
    ARRAY_PUSH(speller->novelties->ends, rows->count);
    return true;
}

static void spell_frame(struct speller *speller, uint32_t id)
{
    const struct frame *frame = dictionary_frame(speller->table->dictionary, id);
    spell_kind(speller, 'F');
    spell_string(speller, frame->function);
    spell_string(speller, frame->file);
    spell_string(speller, frame->module);
    char tail[sizeof frame->line + 1];
    *bytes_put_little_endian(tail, frame->line, sizeof frame->line) = (char)frame->inlined;
    bytes_append(&speller->spelling, tail, sizeof tail);
}

// With a key, only its labels are spelled.
static uint64_t add_labels(struct speller *speller, uint32_t set, const uint32_t *key)
{
    size_t count = 0;
    const struct label *labels = sample_table_labels(speller->table, set, &count);
    spell_kind(speller, 'L');
    for (const struct label *label = labels; label < labels + count; label++) {
        if (key != NULL && label->key != *key) {
            continue;
        }
        spell_string(speller, label->key);
        ARRAY_PUSH(speller->spelling, label->text == NO_ID ? 'N' : 'T');
        if (label->text == NO_ID) {
            row_add_number(&speller->spelling, (uint64_t)label->number);
        } else {
            spell_string(speller, label->text);
        }
    }
    if (speller->spelling.count == 1) {
        return 0;
    }
    uint64_t id = spelling_hash(bytes_text(speller->spelling));
    offer(speller, id);
    return id;
}

uint64_t speller_find_labels(struct speller *speller, const struct table_row *row)
{
    if (row->labels != 0 && speller->label_sets[row->labels] == 0) {
        speller->label_sets[row->labels] = add_labels(speller, row->labels, NULL);
        speller->events[row->labels] = add_labels(speller, row->labels, &speller->event_key);
    }
    return speller->label_sets[row->labels];
}

// A stack that is known had its frames stored with it, or before.
static void add_stack(struct speller *speller, uint32_t stack, struct spelled_stack *spelled)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(speller->table->dictionary, stack, &depth);
    for (const uint32_t *frame = frames; frame < frames + depth; frame++) {
        if (speller->frames[*frame] == 0) {
            spell_frame(speller, *frame);
            speller->frames[*frame] = spelling_hash(bytes_text(speller->spelling));
        }
    }
    spell_kind(speller, 'S');
    ARRAY_PUSH(speller->spelling, (char)spelled->traits);
    row_add_number(&speller->spelling, spelled->event);
    for (const uint32_t *frame = frames; frame < frames + depth; frame++) {
        row_add_number(&speller->spelling, speller->frames[*frame]);
    }
    spelled->id = spelling_hash(bytes_text(speller->spelling));
    if (!offer(speller, spelled->id)) {
        return;
    }
    for (const uint32_t *frame = frames; frame < frames + depth; frame++) {
        if (!speller->is_frame_offered[*frame]) {
            speller->is_frame_offered[*frame] = true;
            spell_frame(speller, *frame);
            offer(speller, speller->frames[*frame]);
        }
    }
}

uint64_t speller_find_stack(struct speller *speller, const struct table_row *row)
{
    speller_find_labels(speller, row);
    uint64_t event = speller->events[row->labels];
    uint8_t traits = (row->on_cpu ? TRAIT_ON_CPU : 0) | (row->timed ? TRAIT_TIMED : 0) |
                     (row->count == 0 ? TRAIT_NO_COUNT : 0) |
                     (row->duration == 0 ? TRAIT_NO_DURATION : 0);
    struct spelled_stack *spelled = &speller->stacks[row->stack];
    if (spelled->id == 0 || spelled->event != event || spelled->traits != traits) {
        *spelled = (struct spelled_stack){.event = event, .traits = traits};
        add_stack(speller, row->stack, spelled);
    }
    return spelled->id;
}
