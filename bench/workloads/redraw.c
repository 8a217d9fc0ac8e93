// Makes long stretches of uploads out of short recordings of one process, for the stores' benches.
// Each upload covers 10 seconds, and is the file FOLDER/NUMBER.
//
//     redraw pieces FOLDER UPLOADS SAMPLES RECORDING...
//         As the agent sends them. No recorded sample is used twice.
//     redraw busy FOLDER UPLOADS SAMPLES RECORDING...
//         The same for a service on 32 CPUs. Each draws its samples afresh from all that were
//         recorded.
//     redraw pprof FOLDER UPLOADS SAMPLES RECORDING...
//         Without times or a date. Each draws its samples afresh from all that were recorded.
//
// SAMPLES is the mean for one upload.
#include <err.h>

#include "base/random.h"
#include "base/units.h"
#include "formats/corecast/writer.h"
#include "formats/formats.h"
#include "formats/writer.h"

#define LENGTH (10 * SECOND)
#define START (1700002800 * SECOND) // a whole hour
#define AGENT_PERIOD (SECOND / 19)
#define GO_PERIOD (SECOND / 100)
#define BUSY_CPUS 32

static struct random chance = {1};
static struct error fault;
static ARRAY(int64_t) jitter;
static int cpus = 2;

static void check(bool success)
{
    if (!success) {
        errx(1, "%s. %s", fault.cause, fault.remedy);
    }
}

static int64_t draw_below(int64_t limit)
{
    return (int64_t)random_below(&chance, (size_t)limit);
}

// At a high rate, a sample's stack is often that of the one before. At the agent's it isn't.
static struct sample take_any(struct timeline *recorded)
{
    if (recorded->samples.count == 0) {
        errx(1, "the recordings have too few samples");
    }
    struct sample *place = &recorded->samples.items[random_below(&chance, recorded->samples.count)];
    struct sample taken = *place;
    if (cpus != BUSY_CPUS) {
        *place = recorded->samples.items[--recorded->samples.count];
    }
    return taken;
}

static uint32_t use_thread(struct timeline *piece, const struct timeline *recorded, uint32_t index)
{
    ARRAY_EACH (thread, piece->threads) {
        if (thread->serial == index + 1) {
            return (uint32_t)(thread - piece->threads.items);
        }
    }
    ARRAY_PUSH(piece->threads, recorded->threads.items[index]);
    ARRAY_LAST(piece->threads).serial = index + 1;
    return (uint32_t)piece->threads.count - 1;
}

// How far each step of the real timer was from its period.
static void gather_jitter(const struct timeline *recorded)
{
    for (size_t index = 1; index < recorded->samples.count; index++) {
        const struct sample *sample = &recorded->samples.items[index];
        int64_t excess = sample->time - sample[-1].time - sample->period;
        if (sample->thread == sample[-1].thread && llabs(excess) < sample->period / 2) {
            ARRAY_PUSH(jitter, excess);
        }
    }
}

// Each CPU has a timer, with a phase of its own. A tick is a sample if the service was running.
static int64_t tick_time(int64_t start, int64_t tick)
{
    int64_t phase = tick % cpus * AGENT_PERIOD * 764 / 1000 / cpus + MILLISECOND;
    return start + tick / cpus * AGENT_PERIOD + phase +
           jitter.items[random_below(&chance, jitter.count)];
}

static int compare_samples(const void *left, const void *right)
{
    return ORDER(((const struct sample *)left)->time, ((const struct sample *)right)->time);
}

static struct timeline draw_piece(struct timeline *recorded, int64_t start, int64_t count)
{
    static struct cpu_reading reading = {.period = 100 * MILLISECOND};
    reading.cpus = cpus;
    int64_t ticks = cpus * (LENGTH / AGENT_PERIOD);
    struct timeline piece = {.host = recorded->host,
                             .cpus = cpus,
                             .wall_clock = true,
                             .clock_offset = START - draw_below(MICROSECOND),
                             .sampled_by_cpu = true};
    ARRAY_PUSH(piece.recorded, (struct interval){start, start + LENGTH});
    for (int64_t tick = 0; tick < ticks; tick++) {
        if (draw_below(ticks) >= count) {
            continue;
        }
        struct sample sample = take_any(recorded);
        sample.time = tick_time(start, tick);
        sample.period = AGENT_PERIOD;
        sample.thread = use_thread(&piece, recorded, sample.thread);
        ARRAY_PUSH(piece.samples, sample);
    }
    ARRAY_SORT(piece.samples, compare_samples);
    for (int64_t second = 0; second < LENGTH; second += SECOND) {
        reading.time = start + second + draw_below(100 * MILLISECOND);
        reading.usage += draw_below(count * AGENT_PERIOD / 5 / MICROSECOND) * MICROSECOND;
        ARRAY_PUSH(piece.readings, reading);
    }
    return piece;
}

static void write_piece(const char *path, struct profile *profile, int64_t start, int64_t count)
{
    struct timeline timeline = draw_piece(profile->timelines.items, start, count);
    struct profile piece = {.dictionary = profile->dictionary, .timelines = {&timeline, 1, 1}};
    struct corecast_writer *writer = corecast_writer_new(path, &fault);
    check(writer != NULL && corecast_writer_append(writer, &piece, &fault) &&
          corecast_writer_finish(writer, &fault));
    corecast_writer_free(writer);
    timeline_free(&timeline);
}

static void write_pprof(const char *path, struct profile *profile, int64_t count)
{
    static const struct value_type types[] = {{"samples", "count"}, {"cpu", "nanoseconds"}};
    struct sample_source source = {
        .types = types, .type_count = 2, .default_type = 1, .length = LENGTH};
    const struct timeline *recorded = profile->timelines.items;
    struct sample_table *table = sample_table_new(&profile->dictionary, SUM_ALL);
    struct sample_sink sink = sample_table_sink(table);
    check(sink.begin(sink.context, &source, &fault));
    for (int64_t index = 0; index < count; index++) {
        size_t place = random_below(&chance, recorded->samples.count);
        sink.add(sink.context,
                 &(struct labelled_sample){.stack = recorded->samples.items[place].stack,
                                           .values = (int64_t[]){1, GO_PERIOD},
                                           .count = 1,
                                           .duration = GO_PERIOD,
                                           .on_cpu = true});
    }
    check(sink.end(sink.context, &source, &fault));
    FILE *out = fopen(path, "wbe");
    if (out == NULL) {
        err(1, "%s", path);
    }
    pprof_writer.write(out, table, &profile->warnings);
    if (fclose(out) != 0) {
        err(1, "%s", path);
    }
    sample_table_free(table);
}

int main(int count, char **words)
{
    if (count < 6) {
        errx(2, "usage: redraw pieces|busy|pprof FOLDER UPLOADS SAMPLES RECORDING...");
    }
    struct profile *profile = profile_new();
    for (int index = 5; index < count; index++) {
        check(formats_read_file(profile, words[index], &(struct read_options){0}, &fault));
    }
    if (profile->timelines.count != 1) {
        errx(1, "the recordings aren't of one process");
    }
    gather_jitter(profile->timelines.items);
    if (jitter.count == 0) {
        errx(1, "the recordings have too few samples");
    }
    cpus = strcmp(words[1], "busy") == 0 ? BUSY_CPUS : cpus;
    int64_t mean = strtol(words[4], NULL, 10);
    int64_t start = START;
    for (int64_t upload = 0; upload < strtol(words[3], NULL, 10); upload++) {
        char *path = memory_format("%s/%d", words[2], (int)upload);
        int64_t samples = mean - mean / 2 + draw_below(mean / 2 * 2 + 1);
        if (strcmp(words[1], "pprof") != 0) {
            write_piece(path, profile, start, samples);
        } else {
            write_pprof(path, profile, samples);
        }
        start += LENGTH + draw_below(MILLISECOND);
        free(path);
    }
    profile_free(profile);
    return 0;
}
