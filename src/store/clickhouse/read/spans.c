#include "store/clickhouse/read/census.h"
#include "store/clickhouse/read/pages.h"
#include "store/common/span_picker.h"

struct spans_read {
    struct span_picker picker;
    struct error *error;
};

static bool pick_page(void *context, struct page page)
{
    struct spans_read *read = context;
    bool success = true;
    for (size_t index = 0; success && index < page.count; index++) {
        const struct stored_upload *upload = &page.items[index];
        struct dictionary dictionary;
        dictionary_init(&dictionary);
        struct bundle bundle;
        success = stored_upload_open(upload, &dictionary, &bundle, read->error);
        if (success) {
            span_picker_add(&read->picker, upload->member->lineage->hash, &bundle, &dictionary);
        }
        bundle_free(&bundle);
        dictionary_free(&dictionary);
    }
    return success;
}

// Of all the uploads of the time, ClickHouse finds those with a span in one of the traces.
static void add_trace_test(sql_text *test, const struct span_picker *picker)
{
    number_list traces = {0};
    for (uint32_t id = 0; id < picker->parents.entries.count; id++) {
        const struct span_key *key = intern_item(&picker->parents, id);
        ARRAY_PUSH(traces, trace_hash(key->trace_id));
    }
    ids_settle(&traces);
    sql_add(test, " WHERE arrayExists(trace -> 1");
    sql_add_ids(test, "trace IN", &traces);
    sql_add(test, ", callers)");
    ARRAY_FREE(traces);
}

static bool pick_spans(struct spans_read *read, struct reading *reading)
{
    member_list members = reading_list_members(reading, ROW_HAS_SPANS);
    if (members.count == 0) {
        return true;
    }
    sql_text test = {0};
    members_write_flagged(&test, &members, reading->read.range, ROW_HAS_SPANS);
    if (read->picker.seeks_parents) {
        add_trace_test(&test, &read->picker);
    }
    stub_list stubs;
    struct page_walk walk = {.segment = "spans", .take = pick_page, .context = read};
    bool success = stubs_list(reading, &test, &stubs) && pages_walk(reading, &stubs, &walk) &&
                   (read->picker.seeks_parents ||
                    census_note_losses(reading, &members, ROW_HAS_SPANS, LOSS_SPANS));
    ARRAY_FREE(stubs);
    ARRAY_FREE(members);
    return success;
}

static bool pick_parents(struct spans_read *spans, struct store *store, struct store_read read)
{
    read.range = spans->picker.searched;
    sql_text test = {0};
    sql_add(&test, " AND bitAnd(flags, %d) != 0", ROW_HAS_SPANS);
    struct reading reading;
    bool success = reading_begin_where(&reading, store, &read, &test, spans->error) &&
                   pick_spans(spans, &reading);
    return reading_end(&reading, success);
}

bool clickhouse_read_spans(struct store *store, const struct store_read *read,
                           struct profile *profile, struct error *error)
{
    struct spans_read spans = {span_picker_begin(profile, read), error};
    struct reading reading;
    bool success = reading_begin(&reading, store, read, error) && pick_spans(&spans, &reading);
    success = reading_end(&reading, success);
    if (success && !read->omits_parents && span_picker_seek_parents(&spans.picker)) {
        success = pick_parents(&spans, store, *read);
    }
    span_picker_free(&spans.picker);
    return success;
}
