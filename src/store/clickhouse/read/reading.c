#include "store/clickhouse/read/reading.h"

// A strand's rows, taken together.
struct strand_row {
    uint64_t id;
    int64_t seen;
    int64_t early;
    int64_t late;
    uint64_t flags;
    struct text labels;
    struct text shape;
};

static int compare_texts(struct text one, struct text other)
{
    int order = memcmp(one.start, other.start, MINIMUM(one.size, other.size));
    return order != 0 ? order : ORDER(one.size, other.size);
}

// Stored labels sort as their names and values do in turn. A series' newest strand is its first.
static int compare_rows(const void *left, const void *right)
{
    const struct strand_row *a = left;
    const struct strand_row *b = right;
    int order = compare_texts(a->labels, b->labels);
    order = order != 0 ? order : ORDER(b->seen, a->seen);
    return order != 0 ? order : ORDER(a->id, b->id);
}

static bool add_strand(struct reading *reading, const struct strand_row *row, bool is_first)
{
    if (is_first) {
        label_set labels = words_to_labels(row->labels);
        ARRAY_PUSH(reading->lineages, (struct lineage){.hash = labels_hash(&labels),
                                                       .labels = labels,
                                                       .name = labels_format(&labels)});
    }
    struct lineage *lineage = &ARRAY_LAST(reading->lineages);
    lineage->early = CLAMP(row->early, lineage->early, LATEST_TIME);
    lineage->late = CLAMP(row->late, lineage->late, LATEST_TIME);
    lineage->has_timelines |= (row->flags & ROW_HAS_STRETCH) != 0;
    lineage->has_spans |= (row->flags & ROW_HAS_SPANS) != 0;
    ARRAY_PUSH(lineage->strands, (struct strand){.id = (int64_t)row->id});
    return strand_parse(&ARRAY_LAST(lineage->strands), row->shape);
}

static void take_strands(struct reading *reading, struct answer *answer)
{
    ARRAY(struct strand_row) rows = {0};
    while (answer_next(answer)) {
        struct strand_row row = {.id = answer_id(answer)};
        row.seen = answer_number(answer);
        row.early = answer_number(answer);
        row.late = answer_number(answer);
        row.flags = answer_id(answer);
        row.labels = answer_text(answer);
        row.shape = answer_text(answer);
        ARRAY_PUSH(rows, row);
    }
    ARRAY_SORT(rows, compare_rows);
    ARRAY_EACH (row, rows) {
        bool is_first = row == rows.items || compare_texts(row[-1].labels, row->labels) != 0;
        if (!add_strand(reading, row, is_first)) {
            answer_refuse(answer);
        }
    }
    ARRAY_FREE(rows);
}

static void list_members(struct reading *reading)
{
    ARRAY_EACH (lineage, reading->lineages) {
        uint64_t service = service_hash(labels_get(&lineage->labels, LABEL_SERVICE));
        ARRAY_EACH (strand, lineage->strands) {
            uint64_t id = (uint64_t)strand->id;
            if (intern_add(&reading->places, &id, sizeof id) == reading->members.count) {
                ARRAY_PUSH(reading->members,
                           (struct member){id, service, lineage, .strand = strand});
            }
        }
    }
}

bool reading_begin_where(struct reading *reading, struct store *store,
                         const struct store_read *read, sql_text *test, struct error *error)
{
    *reading = (struct reading){.store = clickhouse_of(store), .read = *read, .error = error};
    reading->read.range = interval_storable(read->range);
    sql_text sql = {0};
    sql_add(&sql, "SELECT strand, min(seen), max(early), max(late), groupBitOr(flags), any(labels),"
                  " any(shape)" ROW_END " FROM strands WHERE 1");
    bytes_append(&sql, test->items, test->count);
    sql_add(&sql, " GROUP BY strand");
    ARRAY_FREE(*test);
    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ, &sql, &answer);
    take_strands(reading, &answer);
    success = answer_end(&answer, success, error);
    // An empty range holds nothing, though some rows would seem to meet it.
    if (success && reading->read.range.start < reading->read.range.end) {
        list_members(reading);
    }
    return success;
}

number_list reading_list_services(const struct reading *reading)
{
    number_list services = {0};
    ARRAY_EACH (member, reading->members) {
        ARRAY_PUSH(services, member->service);
    }
    ids_settle(&services);
    return services;
}

static bool note_losses(struct reading *reading)
{
    if (reading->members.count == 0) {
        return true;
    }
    number_list services = reading_list_services(reading);
    sql_text sql = {0};
    sql_add(&sql, "SELECT reach_start, reach_stop" ROW_END " FROM losses WHERE %s",
            condition_meets(reading->read.range).text);
    sql_add_ids(&sql, "service IN", &services);
    ARRAY_FREE(services);
    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ, &sql, &answer);
    while (answer_next(&answer)) {
        struct interval gone = interval_clip(answer_interval(&answer), reading->read.range);
        expiries_note(&reading->expiries, gone, LOSS_UPLOADS);
    }
    return answer_end(&answer, success, reading->error);
}

bool reading_begin(struct reading *reading, struct store *store, const struct store_read *read,
                   struct error *error)
{
    sql_text test = {0};
    sql_add_set(&test, "series IN", read->series.items, read->series.count);
    return reading_begin_where(reading, store, read, &test, error) && note_losses(reading);
}

bool reading_end(struct reading *reading, bool success)
{
    expiries_warn(&reading->expiries, reading->read.warnings);
    ARRAY_EACH (lineage, reading->lineages) {
        lineage_free(lineage);
    }
    ARRAY_FREE(reading->lineages);
    ARRAY_FREE(reading->members);
    intern_free(&reading->places);
    return success;
}

bool reading_select(struct reading *reading, enum statement_kind kind, sql_text *sql,
                    struct answer *answer)
{
    struct statement statement = {kind, .progress = reading->read.progress};
    return engine_select(&reading->store->engine, &statement, sql, answer, reading->error);
}

bool reading_refuse_change(struct reading *reading)
{
    error_set(reading->error, "Ask again.", "the data changed while it was read");
    return error_mark(reading->error, ERROR_BUSY);
}

const struct member *reading_find_member(const struct reading *reading, uint64_t strand)
{
    uint32_t place = intern_find(&reading->places, &strand, sizeof strand);
    return place != NO_ID ? &reading->members.items[place] : NULL;
}

const struct member *reading_take_member(const struct reading *reading, struct answer *answer)
{
    const struct member *member = reading_find_member(reading, answer_id(answer));
    if (member == NULL || member->is_set_aside) {
        answer_refuse(answer);
        return NULL;
    }
    return member;
}

member_list reading_list_members(const struct reading *reading, uint64_t flag)
{
    member_list members = {0};
    ARRAY_EACH (member, reading->members) {
        if (flag == ROW_HAS_SPANS ? member->lineage->has_spans : member->lineage->has_timelines) {
            ARRAY_PUSH(members, member);
        }
    }
    return members;
}

struct selection members_select(const member_list *members, struct interval range)
{
    struct selection selection = {0};
    ARRAY_EACH (member, *members) {
        selection_add(&selection, (*member)->service, (*member)->id,
                      lineage_starts((*member)->lineage, range));
    }
    return selection;
}

void members_write_flagged(sql_text *sql, const member_list *members, struct interval range,
                           uint64_t flag)
{
    struct selection selection = members_select(members, range);
    selection_write_starts(sql, &selection);
    selection_free(&selection);
    sql_add(sql, " AND %s AND bitAnd(flags, %" PRIu64 ") != 0", condition_meets(range).text, flag);
}
