// A group of uploads becomes one insert. What they refer to is stored first, so an upload that can
// be seen is whole. Nothing depends on telling a repeat here: its row replaces the first.
#include <unistd.h>

#include "base/calendar.h"
#include "store/clickhouse/read/selection.h"
#include "store/clickhouse/schema.h"
#include "store/clickhouse/write/admission.h"
#include "store/clickhouse/write/sample_columns.h"

#define LONGEST_PAUSE (500 * MILLISECOND)
#define LULL (25 * MILLISECOND)
#define PAUSE_STEP (2 * MILLISECOND)
#define WORDS_AT_ONCE ((size_t)2 << 20) // bytes

struct delivery {
    struct writer writer;
    struct entry *entries;
    size_t count;
};

// An upload that is there already.
struct earlier {
    uint64_t id;
    int64_t born;
    uint64_t flags;
};

struct batch {
    struct clickhouse *store;
    ARRAY(struct entry *) entries;
    ARRAY(struct writer *) writers; // of each entry
    struct admission admission;
    ARRAY(struct earlier) earlier; // by id
    struct intern_table sent;      // the ids in `uploads`
    struct intern_table marked;    // the marks in these two
    struct novelties words;
    struct novelties strands;
    byte_list uploads;
};

static bool load_admission(struct batch *batch, struct error *error)
{
    number_list series = {0};
    ARRAY_EACH (entry, batch->entries) {
        if ((*entry)->strand.rows.count > 0) {
            ARRAY_PUSH(series, (*entry)->series);
        }
    }
    bool success = admission_load(&batch->admission, batch->store, &series, error);
    ARRAY_FREE(series);
    return success;
}

static int compare_earlier(const void *left, const void *right)
{
    return ORDER(((const struct earlier *)left)->id, ((const struct earlier *)right)->id);
}

static bool find_earlier(struct batch *batch, struct error *error)
{
    struct selection selection = {0};
    number_list ids = {0};
    ARRAY_EACH (entry, batch->entries) {
        const struct row_facts *facts = &(*entry)->facts;
        struct interval starts = {facts->interval.start, facts->interval.start + 1};
        selection_add(&selection, facts->service, facts->strand, starts);
        ARRAY_PUSH(ids, facts->id);
    }
    sql_text sql = {0};
    sql_add(&sql, "SELECT id, min(born), groupBitOr(flags)" ROW_END " FROM uploads");
    selection_write_starts(&sql, &selection);
    sql_add_ids(&sql, "id IN", &ids);
    sql_add(&sql, " GROUP BY id");
    selection_free(&selection);
    ARRAY_FREE(ids);
    struct answer answer;
    struct statement statement = {.kind = STATEMENT_GLANCE};
    bool success = engine_select(&batch->store->engine, &statement, &sql, &answer, error);
    while (answer_next(&answer)) {
        struct earlier earlier = {.id = answer_id(&answer)};
        earlier.born = answer_number(&answer);
        earlier.flags = answer_id(&answer);
        ARRAY_PUSH(batch->earlier, earlier);
    }
    ARRAY_RESERVE(batch->earlier, 1);
    ARRAY_SORT(batch->earlier, compare_earlier);
    return answer_end(&answer, success, error);
}

// Replicas bring the same ones, and an earlier group may have stored them while the entry waited.
static void add_novelties(struct batch *batch, struct novelties *all, const struct novelties *own)
{
    size_t start = 0;
    bool is_new = false;
    for (size_t index = 0; index < own->marks.count; index++) {
        uint64_t mark = own->marks.items[index];
        size_t marked = batch->marked.entries.count;
        if (!mark_is_known(batch->store, mark) &&
            intern_add(&batch->marked, &mark, sizeof mark) == marked) {
            is_new = true;
            ARRAY_PUSH(all->marks, mark);
        }
        size_t end = own->ends.items[index];
        if (index + 1 == own->marks.count || own->ends.items[index + 1] != end) {
            bytes_append(&all->rows, own->rows.items + start, is_new ? end - start : 0);
            start = end;
            is_new = false;
        }
    }
}

// A repeat joins the first in its partition, where a merge drops it, unless that is about to go.
static void add_row(struct batch *batch, const struct entry *entry, const struct earlier *earlier)
{
    size_t start = batch->uploads.count;
    bytes_append(&batch->uploads, entry->row.items, entry->row.count);
    int64_t oldest = entry->facts.written - batch->store->timeline_retention + HOUR;
    if (earlier != NULL && earlier->born < entry->facts.born && earlier->born >= oldest / DAY) {
        sample_columns_set_born(batch->uploads.items + start, earlier->born);
    }
}

// A repeat is sent again, as the first may be on too few replicas to have been acknowledged.
static void add_entry(struct batch *batch, const struct entry *entry, struct writer *writer)
{
    uint64_t id = entry->facts.id;
    if (!admission_admit(&batch->admission, batch->store, entry, writer->error)) {
        writer->has_failed = true;
        return;
    }
    size_t sent = batch->sent.entries.count;
    bool is_first = intern_add(&batch->sent, &id, sizeof id) == sent;
    const struct earlier *earlier = bsearch(&(struct earlier){.id = id}, batch->earlier.items,
                                            batch->earlier.count, sizeof *earlier, compare_earlier);
    bool is_new = is_first && earlier == NULL;
    writer->result.stored += is_new;
    writer->result.repeats += !is_new;
    // A copied row and a sent one differ in their spans, so neither replaces the other.
    if (is_new || (is_first && !((entry->facts.flags ^ earlier->flags) & ROW_IS_COPIED))) {
        add_novelties(batch, &batch->words, &entry->words);
        add_novelties(batch, &batch->strands, &entry->strand);
        add_row(batch, entry, earlier);
    }
}

bool novelties_insert(struct clickhouse *store, const char *table,
                      const struct novelties *novelties, struct error *error)
{
    if (!schema_insert(&store->engine, table, novelties->rows, error)) {
        return false;
    }
    ARRAY_EACH (mark, novelties->marks) {
        mark_remember(store, *mark);
    }
    return true;
}

static void batch_free(struct batch *batch)
{
    ARRAY_FREE(batch->entries);
    ARRAY_FREE(batch->writers);
    admission_free(&batch->admission);
    ARRAY_FREE(batch->earlier);
    intern_free(&batch->sent);
    intern_free(&batch->marked);
    novelties_free(&batch->words);
    novelties_free(&batch->strands);
    ARRAY_FREE(batch->uploads);
}

static bool commit_group(struct store *base, const writer_list *group, struct error *error)
{
    struct clickhouse *store = clickhouse_of(base);
    struct batch batch = {.store = store};
    size_t size = 0;
    ARRAY_EACH (writer, *group) {
        const struct delivery *delivery = (struct delivery *)*writer;
        for (size_t index = 0; index < delivery->count; index++) {
            ARRAY_PUSH(batch.entries, &delivery->entries[index]);
            ARRAY_PUSH(batch.writers, *writer);
            size += delivery->entries[index].row.count;
        }
    }
    bool success = load_admission(&batch, error) && find_earlier(&batch, error);
    ARRAY_RESERVE(batch.uploads, size);
    for (size_t index = 0; success && index < batch.entries.count; index++) {
        add_entry(&batch, batch.entries.items[index], batch.writers.items[index]);
        // Else a large group would hold its words twice, and repeat those that its uploads share.
        if (batch.words.rows.count >= WORDS_AT_ONCE) {
            success = novelties_insert(store, "words", &batch.words, error);
            batch.words.rows.count = 0;
            batch.words.marks.count = 0;
        }
    }
    success = success && novelties_insert(store, "words", &batch.words, error) &&
              novelties_insert(store, "strands", &batch.strands, error) &&
              schema_insert(&store->engine, "uploads", batch.uploads, error);
    batch_free(&batch);
    store->was_crowded = success && group->count > 1;
    return success;
}

// Each insert costs ClickHouse a part to merge. So while uploads keep coming, more are waited for.
// A lone sender is never kept waiting, and a few that await their replies only until the lull.
static void wait_for_more(struct store *base)
{
    struct clickhouse *store = clickhouse_of(base);
    int64_t began = calendar_monotonic();
    int64_t arrival = began;
    size_t known = 0;
    for (int64_t now = began;
         store->was_crowded && now - began < LONGEST_PAUSE && now - arrival < LULL;
         now = calendar_monotonic()) {
        size_t waiting = commit_queue_count_waiting(&store->queue);
        if (waiting >= store->options.full_group) {
            break;
        }
        arrival = waiting > known ? now : arrival;
        known = waiting;
        usleep(PAUSE_STEP / MICROSECOND);
    }
}

bool entries_write(struct clickhouse *store, struct entry *entries, size_t count,
                   struct write_result *result, struct error *error)
{
    static const struct committer committer = {wait_for_more, commit_group};
    struct delivery delivery = {{.error = error}, entries, count};
    bool success =
        count == 0 || commit_queue_join(&store->queue, &committer, &store->store, &delivery.writer);
    *result = delivery.writer.result;
    return success;
}

bool clickhouse_write(struct store *base, const struct upload *uploads, size_t count,
                      struct write_result *result, struct error *error)
{
    struct clickhouse *store = clickhouse_of(base);
    struct entry *entries = NEW(struct entry, count);
    bool success = true;
    for (size_t index = 0; success && index < count; index++) {
        struct manifest manifest;
        success = manifest_make(&manifest, &uploads[index], error) &&
                  entry_make(&entries[index], store, &manifest, 0, error);
        manifest_free(&manifest);
    }
    success = success && entries_write(store, entries, count, result, error);
    for (size_t index = 0; index < count; index++) {
        entry_free(&entries[index]);
    }
    free(entries);
    return success;
}
