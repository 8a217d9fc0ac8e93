#include "formats/nettrace/samples.h"

#include <inttypes.h>
#include <math.h>

#include "formats/frame_budget.h"

// A gap with this many more bits than the median is a thread's absence, not a slow round.
#define GAP_SPREAD_BITS 3
#define LABEL_CODE "code"

struct named_stack {
    uint32_t id;
    bool lacks_leaf;
};

struct passage {
    const struct trace_samples *samples;
    struct code_names *names;
    struct sample_stream *stream;

    struct intern_table stack_keys;
    ARRAY(struct named_stack) stacks;
    ARRAY(uint32_t) frames;
    uint64_t frame_count;

    uint64_t counts[SAMPLE_CPU + 1]; // by kind
    uint64_t unnamed;
};

// An origin as it is passed on.
struct prepared {
    struct named_stack stack;
    enum sample_kind kind;
    struct label labels[4];
    size_t label_count;
};

void trace_samples_add(struct trace_samples *samples, const struct sample_origin *origin,
                       int64_t time)
{
    ARRAY_PUSH(samples->row_origins, intern_add(&samples->origins, origin, sizeof *origin));
    ARRAY_PUSH(samples->row_times, time);
}

void trace_samples_add_gap(struct trace_samples *samples, int64_t gap)
{
    int bits = 64 - __builtin_clzll(gap);
    samples->gaps.counts[bits]++;
    samples->gaps.sums[bits] += (double)gap;
}

// The sampler sleeps for the stated period between rounds, so the rounds themselves and a coarse
// timer make the real period longer: by half, or many times on Windows.
static int64_t measure_period(const struct trace_samples *samples)
{
    const struct sample_gaps *gaps = &samples->gaps;
    uint64_t all = 0;
    for (size_t bits = 0; bits < COUNT_OF(gaps->counts); bits++) {
        all += gaps->counts[bits];
    }
    uint64_t count = 0;
    double sum = 0;
    size_t last = COUNT_OF(gaps->counts) - 1;
    for (size_t bits = 0; bits <= last; bits++) {
        count += gaps->counts[bits];
        sum += gaps->sums[bits];
        last = 2 * count >= all ? MINIMUM(last, bits + GAP_SPREAD_BITS) : last;
    }
    return count > 0 ? llround(sum / (double)count) : samples->stated_period;
}

static struct named_stack name_stack(struct passage *passage, const struct sample_origin *origin)
{
    struct dictionary *dictionary = passage->stream->dictionary;
    struct cursor addresses = {0};
    addresses.rest.start =
        intern_bytes(&passage->samples->address_lists, origin->addresses, &addresses.rest.size);
    struct named_stack stack = {0};
    passage->frames.count = 0;
    while (addresses.rest.size > 0) {
        uint64_t address = cursor_read_little_endian(&addresses, passage->samples->pointer_size);
        bool is_leaf = passage->frames.count == 0;
        // In native code, a call may be a function's last instruction.
        address -= origin->kind == SAMPLE_CPU && !is_leaf;
        uint32_t frame = code_names_find(passage->names, origin->process, address);
        if (frame == NO_ID) {
            struct frame unknown = {.function = dictionary_add_text(dictionary, UNKNOWN_FUNCTION)};
            frame = dictionary_add_frame(dictionary, &unknown);
            stack.lacks_leaf |= is_leaf;
        }
        ARRAY_PUSH(passage->frames, frame);
    }
    passage->frame_count += passage->frames.count;
    stack.id = dictionary_add_stack(dictionary, passage->frames.items, passage->frames.count);
    return stack;
}

static void add_label(struct prepared *prepared, struct dictionary *dictionary, const char *key,
                      uint32_t text, uint64_t number)
{
    prepared->labels[prepared->label_count++] =
        (struct label){dictionary_add_text(dictionary, key), text, (int64_t)number};
}

static struct prepared prepare(struct passage *passage, const struct sample_origin *origin)
{
    static const char *const kinds[] = {"unknown", "external", "managed", "cpu"};
    uint64_t key[] = {origin->process, origin->addresses, origin->kind == SAMPLE_CPU};
    uint32_t id = intern_add(&passage->stack_keys, key, sizeof key);
    if (id == passage->stacks.count) {
        ARRAY_PUSH(passage->stacks, name_stack(passage, origin));
    }
    struct prepared prepared = {
        .stack = passage->stacks.items[id],
        .kind = (enum sample_kind)origin->kind,
    };
    struct dictionary *dictionary = passage->stream->dictionary;
    if (origin->thread_name != 0) {
        add_label(&prepared, dictionary, LABEL_THREAD, origin->thread_name, 0);
    }
    add_label(&prepared, dictionary, LABEL_PID, NO_ID, origin->process);
    add_label(&prepared, dictionary, LABEL_TID, NO_ID, origin->thread);
    add_label(&prepared, dictionary, origin->kind == SAMPLE_CPU ? LABEL_EVENT : LABEL_CODE,
              dictionary_add_text(dictionary, kinds[origin->kind]), 0);
    return prepared;
}

static void pass_rows(struct passage *passage, const struct prepared *origins)
{
    const struct trace_samples *samples = passage->samples;
    int64_t period = measure_period(samples);
    for (size_t row = 0; row < samples->row_times.count; row++) {
        const struct prepared *origin = &origins[samples->row_origins.items[row]];
        int64_t duration = origin->kind == SAMPLE_CPU ? 0 : period;
        struct labelled_sample sample = {
            .stack = origin->stack.id,
            .values = (int64_t[]){1, duration},
            .labels = origin->labels,
            .label_count = origin->label_count,
            .count = 1,
            .duration = duration,
            .timed = true,
            .time = samples->row_times.items[row],
        };
        stream_add(passage->stream, &sample);
        passage->counts[origin->kind]++;
        passage->unnamed += origin->stack.lacks_leaf;
    }
}

static void add_warnings(const struct passage *passage)
{
    note_list *warnings = passage->stream->warnings;
    const char *name = passage->stream->source.name;
    size_t all = passage->samples->row_times.count;
    if (passage->counts[SAMPLE_EXTERNAL] > 0) {
        notes_add(warnings,
                  "%s: .NET samples every managed thread, running or not, and %" PRIu64 " of %zu "
                  "samples were waiting or in native code. --where " LABEL_CODE "=managed leaves "
                  "those out.",
                  name, passage->counts[SAMPLE_EXTERNAL], all);
    }
    if (passage->unnamed > 0) {
        notes_add(warnings, "%s: %" PRIu64 " of %zu samples are in code that it doesn't name.%s",
                  name, passage->unnamed, all,
                  passage->unnamed > all / 2 ? " Record with rundown on, which is the default."
                                             : "");
    }
    if (all == 0) {
        notes_add(warnings,
                  "%s: it has no samples. Record with the provider "
                  "Microsoft-DotNETCore-SampleProfiler on.",
                  name);
    }
}

bool trace_samples_pass(const struct trace_samples *samples, struct code_names *names,
                        struct sample_stream *stream, struct error *error)
{
    struct passage passage = {.samples = samples, .names = names, .stream = stream};
    struct prepared *origins = NEW(struct prepared, samples->origins.entries.count);
    bool success = true;
    code_names_sort(names);
    for (uint32_t id = 0; success && id < samples->origins.entries.count; id++) {
        origins[id] = prepare(&passage, intern_item(&samples->origins, id));
        success = frame_budget_check(passage.frame_count, stream->source.name, error);
    }
    stream_add_type(stream, "samples", "count");
    stream_add_type(stream, "wall", "nanoseconds");
    success = success && stream_begin(stream, error);
    if (success) {
        pass_rows(&passage, origins);
        add_warnings(&passage);
    }
    free(origins);
    intern_free(&passage.stack_keys);
    ARRAY_FREE(passage.stacks);
    ARRAY_FREE(passage.frames);
    return success;
}

void trace_samples_free(struct trace_samples *samples)
{
    intern_free(&samples->address_lists);
    intern_free(&samples->origins);
    ARRAY_FREE(samples->row_origins);
    ARRAY_FREE(samples->row_times);
}
