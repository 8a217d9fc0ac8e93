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

// Adds the word that was just spelled, if it is new.
static void offer(struct speller *speller, uint64_t id)
{
    uint64_t mark = id ^ speller->seed;
    if (mark_is_known(speller->store, mark)) {
        return;
    }
    byte_list *rows = &speller->novelties->rows;
    ROW_ADD_COLUMNS(rows, speller->service, id, speller->born);
    row_add_text(rows, bytes_text(speller->spelling));
    ARRAY_PUSH(speller->novelties->marks, mark);
    ARRAY_PUSH(speller->novelties->ends, rows->count);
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

static void spell_stack(struct speller *speller, const struct spelled_stack *spelled)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(speller->table->dictionary, spelled->stack, &depth);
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
        *spelled = (struct spelled_stack){.event = event, .stack = row->stack, .traits = traits};
        spell_stack(speller, spelled);
        spelled->id = spelling_hash(bytes_text(speller->spelling));
        ARRAY_PUSH(speller->unoffered, *spelled);
    }
    return spelled->id;
}

static void offer_stack(struct speller *speller, const struct spelled_stack *spelled)
{
    spell_stack(speller, spelled);
    offer(speller, spelled->id);
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(speller->table->dictionary, spelled->stack, &depth);
    for (const uint32_t *frame = frames; frame < frames + depth; frame++) {
        if (!speller->is_frame_offered[*frame]) {
            speller->is_frame_offered[*frame] = true;
            spell_frame(speller, *frame);
            offer(speller, speller->frames[*frame]);
        }
    }
}

// Each look at a mark misses the CPU's caches, and in one short loop those misses overlap. A stack
// that is known had its frames stored with it, or before.
void speller_end(struct speller *speller)
{
    ARRAY_EACH (spelled, speller->unoffered) {
        if (!mark_is_known(speller->store, spelled->id ^ speller->seed)) {
            offer_stack(speller, spelled);
        }
    }
    free(speller->frames);
    free(speller->is_frame_offered);
    free(speller->stacks);
    free(speller->label_sets);
    free(speller->events);
    ARRAY_FREE(speller->unoffered);
    ARRAY_FREE(speller->spelling);
}
