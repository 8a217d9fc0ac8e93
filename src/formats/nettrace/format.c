// .NET's EventPipe traces, as the runtime and dotnet-trace write them.
#include <inttypes.h>

#include "formats/frame_budget.h"
#include "formats/nettrace/blocks.h"
#include "formats/nettrace/trace.h"

#define SAMPLE_LIMIT 100000000
#define ENTRY_LIMIT 10000000
// For the text of names, and for the stacks between two sequence points.
#define TABLE_LIMIT_MIB 512

static const char *use_block(struct trace *trace, enum block_kind kind, struct cursor *block)
{
    if ((kind == BLOCK_TRACE) != (trace->ticks_per_second == 0)) {
        return "the block that describes the trace must come first, and once";
    }
    switch (kind) {
    case BLOCK_TRACE:
        return trace_read_start(trace, block);
    case BLOCK_EVENTS:
        return trace_read_events(trace, block, false);
    case BLOCK_STACKS:
        return trace_read_stacks(trace, block);
    case BLOCK_METADATA:
        if (!trace->is_plain) {
            return trace_read_events(trace, block, true);
        }
        trace_read_plain_types(trace, block);
        break;
    case BLOCK_SEQUENCE_POINT:
        trace_read_sequence_point(trace, block);
        break;
    case BLOCK_THREADS:
        trace_read_threads(trace, block);
        break;
    case BLOCK_REMOVED_THREADS:
        trace_read_removed_threads(trace, block);
        break;
    case BLOCK_END:
    case BLOCK_OTHER:
        break;
    }
    return NULL;
}

static bool check_limits(const struct trace *trace, struct error *error)
{
    const struct trace_samples *samples = &trace->samples;
    const char *name = trace->stream->source.name;
    size_t entries = trace->types.count + trace->threads.count + trace->stacks.count +
                     trace->names.ranges.count + trace->names.texts.entries.count +
                     trace->names.module_paths.count + samples->origins.entries.count;
    size_t bytes = trace->stack_bytes.count + trace->names.text_bytes;
    if (samples->row_times.count > SAMPLE_LIMIT || entries > ENTRY_LIMIT ||
        bytes > (size_t)TABLE_LIMIT_MIB << 20) {
        return error_set(error,
                         "Record for a shorter time, as with `dotnet-trace collect --duration`, or "
                         "with fewer providers.",
                         "%s: byte %" PRIu64 ": the trace is past the limit of %d samples, of %d "
                         "methods, threads and stacks, or of %d MiB of those",
                         name, input_offset(trace->stream->input), SAMPLE_LIMIT, ENTRY_LIMIT,
                         TABLE_LIMIT_MIB);
    }
    return frame_budget_check(samples->address_bytes / samples->pointer_size, name, error);
}

static bool read_blocks(struct trace *trace, struct error *error)
{
    struct input *input = trace->stream->input;
    struct block block = {.kind = BLOCK_OTHER};
    while (block.kind != BLOCK_END) {
        if (!nettrace_read_block(input, trace->is_plain, &block, error)) {
            return false;
        }
        struct cursor cursor = {.rest = block.bytes};
        const char *fault = use_block(trace, block.kind, &cursor);
        if (cursor.failed) {
            return nettrace_refuse(input, block.offset, "the block is malformed", error);
        }
        if (fault != NULL) {
            return nettrace_refuse(input, block.offset + block.bytes.size - cursor.rest.size, fault,
                                   error);
        }
        if (!check_limits(trace, error)) {
            return false;
        }
    }
    struct text rest;
    return input_peek(input, 1, &rest, error) &&
           (rest.size == 0 || nettrace_refuse(input, input_offset(input),
                                              "something follows the trace's end", error));
}

static bool stream_samples(struct sample_stream *stream, struct error *error)
{
    struct trace trace = {.stream = stream, .names.dictionary = stream->dictionary};
    bool success = nettrace_read_header(stream->input, &trace.is_plain, error) &&
                   read_blocks(&trace, error) &&
                   trace_samples_pass(&trace.samples, &trace.names, stream, error);
    if (success && trace.lost_events > 0) {
        notes_add(
            stream->warnings,
            "%s: the runtime lost %" PRIu64 " events, so totals may be too small. Record "
            "with a larger buffer: `dotnet-trace --buffersize` or DOTNET_EventPipeCircularMB.",
            stream->source.name, trace.lost_events);
    }
    trace_samples_free(&trace.samples);
    code_names_free(&trace.names);
    intern_free(&trace.type_ids);
    ARRAY_FREE(trace.types);
    intern_free(&trace.thread_ids);
    ARRAY_FREE(trace.threads);
    intern_free(&trace.stack_ids);
    ARRAY_FREE(trace.stacks);
    ARRAY_FREE(trace.stack_bytes);
    return success;
}

static bool detect(struct text head)
{
    // The zeroes of a small number follow, which text doesn't have.
    return text_take(&head, NETTRACE_MAGIC) && (head.size < 2 || head.start[1] == '\0');
}

const struct format nettrace_format = {
    .name = "nettrace",
    .description = "a .NET trace",
    .detect = detect,
    .stream_samples = stream_samples,
};
