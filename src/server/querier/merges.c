// The methods that merge a range's stacks: as a flame graph, as a diff of two, or as pprof.
#include "formats/writer.h"
#include "http/message.h"
#include "query/row_order.h"
#include "query/shape.h"
#include "range/excerpt/excerpt.h"
#include "server/querier/levels.h"
#include "server/querier/pick.h"

#define DEFAULT_NODES 8192
#define NODE_LIMIT 1000000
#define FORMAT_FLAME_GRAPH 1
#define PPROF_SIZE_LIMIT ((size_t)256 << 20)

// It reads as the other analyses do, so a snapshot is each series' mean.
static bool stream_part(struct querier_call *call, const struct pick *pick,
                        const struct pick_part *part, struct sample_sink next, struct error *error)
{
    struct excerpt excerpt = {
        .reader = {call->store, call->progress, pick->dictionary, &call->warnings},
        .scope = part->scope,
        .type = scope_series_type(part->scope.series.items, part->name),
        .is_snapshot = pick->is_snapshot,
    };
    struct sample_request request = {
        .type = part->name,
        .keeps_times = pick->spans.entries.count + pick->traces.entries.count > 0,
    };
    // Time adds up across series, whichever event each one's profiler measured it with.
    bool adds_events = !pick->mixes_events && unit_nanoseconds(pick->type.parts[PART_UNIT]) > 0;
    struct pick_filter filter = {
        .pick = pick, .part = part, .next = next, .drops_labels = adds_events};
    struct sample_sink sink = pick_filter_sink(&filter);
    return excerpt_stream(&excerpt, part->scope.read.range, request, &sink, error);
}

static bool convert_sums(struct stack_sums *sums, const char *unit, struct error *error)
{
    int64_t factor = 1;
    int64_t divisor = 1;
    units_relate(sums->unit, unit, &factor, &divisor);
    free(sums->unit);
    sums->unit = memory_format("%s", unit);
    sums->total = 0;
    int64_t magnitude = 0;
    ARRAY_EACH (sum, sums->stacks) {
        if (__builtin_mul_overflow(sum->value, factor, &sum->value) || sum->value == INT64_MIN ||
            __builtin_add_overflow(magnitude, llabs(sum->value), &magnitude)) {
            return error_set(error, "Give a shorter range.",
                             "in %s, the values add up to more than 63 bits can hold", unit);
        }
        sum->value = sum->value / divisor + 2 * (sum->value % divisor) / divisor;
        sums->total += sum->value;
    }
    return true;
}

static bool sum_pick(struct querier_call *call, const struct pick *pick, struct stack_sums *sums,
                     struct error *error)
{
    struct selection selection = {.type = pick->type.parts[PART_TYPE]};
    struct summer *summer = summer_new(pick->dictionary, &selection);
    bool success = true;
    ARRAY_EACH (part, pick->parts) {
        success = success && stream_part(call, pick, part, summer_sink(summer), error);
    }
    // An empty graph needs no words.
    note_list notes = {0};
    success = success && summer_finish(summer, sums, &notes, error) &&
              convert_sums(sums, pick->type.parts[PART_UNIT], error);
    if (sums->chose_event) {
        notes_add(&call->warnings, "Only the samples with event=\"%s\" are shown.",
                  sums->event != NULL ? sums->event : "");
    }
    notes_free(&notes);
    summer_free(summer);
    return success;
}

// Free the sums whatever the result.
static bool sum_request(struct querier_call *call, struct message request,
                        struct dictionary *dictionary, struct stack_sums *sums, struct error *error)
{
    if ((uint64_t)message_number(request, "format") > FORMAT_FLAME_GRAPH) {
        return querier_refuse_feature(call, "other formats than the flame graph", error);
    }
    struct interval range;
    struct pick pick = {0};
    bool success = pick_read_range(request, false, &range, error) &&
                   pick_open(&pick, call, request, range, dictionary, error) &&
                   sum_pick(call, &pick, sums, error);
    pick_free(&pick);
    return success;
}

// Levels tell a node's parent by where it lies, which needs widths above 0.
static void drop_unplaceable(struct querier_call *call, struct stack_sums *sums)
{
    size_t kept = 0;
    ARRAY_EACH (sum, sums->stacks) {
        if (sum->value > 0) {
            sums->stacks.items[kept++] = *sum;
        } else if (sum->value < 0) {
            notes_add(&call->warnings, "Stacks with negative values are left out.");
        }
    }
    sums->stacks.count = kept;
}

static void write_graph(struct querier_call *call, const struct flame *flame, int64_t asked_nodes)
{
    int64_t nodes = asked_nodes == 0 ? DEFAULT_NODES : asked_nodes;
    char *warnings = querier_join_warnings(call);
    char *root = warnings != NULL ? memory_format("total (%s)", warnings) : memory_format("total");
    size_t graph = protobuf_open(&call->reply, 1);
    levels_write(&call->reply, flame, MINIMUM((uint64_t)nodes, NODE_LIMIT), root);
    protobuf_close(&call->reply, graph);
    free(root);
    free(warnings);
}

static bool check_units(const struct stack_sums *sums, struct error *error)
{
    const char *left = sums[FLAME_BASE].unit;
    const char *right = sums[FLAME_NEW].unit;
    return left == NULL || right == NULL || strcmp(left, right) == 0 ||
           error_set(error, "Give both the same type.", "one side is in %s, and the other in %s",
                     left, right);
}

// The requests are in the order of a flame's sides.
static bool answer_graph(struct querier_call *call, const struct message *requests, size_t count,
                         struct error *error)
{
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    struct stack_sums sums[FLAME_SIDES] = {0};
    struct flame_options options = {0};
    bool success = true;
    for (size_t side = 0; side < count; side++) {
        success = success && sum_request(call, requests[side], &dictionary, &sums[side], error);
        drop_unplaceable(call, &sums[side]);
        options.sides[side] = (struct flame_side){&sums[side], 1};
    }
    note_list unused = {0};
    struct flame flame = {0};
    success = success && check_units(sums, error) &&
              shape_apply(sums, count, &(struct shape_options){0}, &dictionary, &options.focus,
                          &unused, error) &&
              flame_find(&flame, &options, &dictionary, &unused, error);
    if (success) {
        write_graph(call, &flame, message_number(requests[count - 1], "max_nodes"));
    }
    flame_free(&flame);
    notes_free(&unused);
    stack_sums_free(&sums[FLAME_NEW]);
    stack_sums_free(&sums[FLAME_BASE]);
    dictionary_free(&dictionary);
    return success;
}

bool querier_flame_graph(struct querier_call *call, struct error *error)
{
    return answer_graph(call, &call->request, 1, error);
}

bool querier_diff(struct querier_call *call, struct error *error)
{
    struct message sides[] = {[FLAME_NEW] = message_child(call->request, "right"),
                              [FLAME_BASE] = message_child(call->request, "left")};
    return answer_graph(call, sides, FLAME_SIDES, error);
}

// The writer makes a file, which is gzipped. The reply is the message inside.
static bool write_pprof(struct querier_call *call, const struct sample_table *table,
                        struct error *error)
{
    struct memory_stream stream;
    pprof_writer.write(memory_stream_open(&stream), table, &call->warnings);
    char *file = memory_stream_close(&stream);
    byte_list room = {0};
    bool success = http_unpack(&room, (struct text){file, stream.size}, "the profile",
                               PPROF_SIZE_LIMIT, error) &&
                   room.count <= PPROF_SIZE_LIMIT;
    if (success) {
        protobuf_append(&call->reply, bytes_text(room));
    }
    ARRAY_FREE(room);
    free(file);
    return success || error_set(error, "Give a shorter range, or select fewer series.",
                                "the profile is too large to send");
}

static bool answer_pprof(struct querier_call *call, const struct stack_sums *sums,
                         struct dictionary *dictionary, struct error *error)
{
    char *id = message_text(call->request, "profile_typeID");
    struct profile_type asked;
    struct interval range;
    bool success = profile_type_parse(&asked, id, error) &&
                   pick_read_range(call->request, false, &range, error);
    free(id);
    if (!success) {
        return false;
    }
    struct sample_table *table = sample_table_new(dictionary, SUM_NONE);
    sample_table_add_column(table, dictionary_add_text(dictionary, asked.parts[PART_TYPE]),
                            dictionary_add_text(dictionary, sums->unit));
    ARRAY_EACH (sum, sums->stacks) {
        ARRAY_PUSH(table->rows, (struct table_row){.stack = sum->stack});
        ARRAY_PUSH(table->columns.items[0].values, sum->value);
    }
    rows_sort(table);
    char *warnings = querier_join_warnings(call);
    table->facts = (struct sample_source){.wall_clock = true,
                                          .has_start = true,
                                          .watched = range,
                                          .length = sums->length,
                                          .blind_spot = warnings}; // becomes its comment
    success = write_pprof(call, table, error);
    free(warnings);
    sample_table_free(table);
    return success;
}

bool querier_pprof(struct querier_call *call, struct error *error)
{
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    struct stack_sums sums = {0};
    bool success = sum_request(call, call->request, &dictionary, &sums, error) &&
                   answer_pprof(call, &sums, &dictionary, error);
    stack_sums_free(&sums);
    dictionary_free(&dictionary);
    return success;
}
