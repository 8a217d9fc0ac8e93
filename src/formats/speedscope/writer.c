// Writes speedscope's own JSON: a sampled profile for each thread, the busiest first.
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "base/sort.h"
#include "base/units.h"
#include "formats/writer.h"

// JavaScript's numbers are whole up to here.
#define LARGEST_EXACT (INT64_C(1) << 53)

struct entry {
    int64_t time;
    size_t row;
};

struct lane {
    size_t place; // in order of first appearance
    uint32_t name;
    const struct label *pid; // NULL when unknown
    const struct label *tid;
    int64_t total;
    ARRAY(struct entry) entries;
};

struct exporter {
    FILE *out;
    const struct sample_table *table;
    struct intern_table lane_ids;
    ARRAY(struct lane) lanes;
    // Of (function, file). With lines too, speedscope would split a function into several.
    struct intern_table frames;
    uint32_t *place_of_frame; // plus 1, or 0
};

static const struct label *find_number(const struct sample_table *table, uint32_t set,
                                       const char *key)
{
    const struct label *label = sample_table_find_label(table, set, key);
    return label != NULL && label->text == NO_ID ? label : NULL;
}

// A thread with an id stays one, whatever names it has had.
static struct lane *find_lane(struct exporter *exporter, uint32_t set)
{
    const struct label *thread = sample_table_find_label(exporter->table, set, LABEL_THREAD);
    const struct label *pid = find_number(exporter->table, set, LABEL_PID);
    const struct label *tid = find_number(exporter->table, set, LABEL_TID);
    uint32_t name = thread != NULL && thread->text != NO_ID ? thread->text : 0;
    int64_t key[] = {pid != NULL ? pid->number : -1, tid != NULL, tid != NULL ? tid->number : name};
    uint32_t id = intern_add(&exporter->lane_ids, key, sizeof key);
    if (id == exporter->lanes.count) {
        ARRAY_PUSH(exporter->lanes, (struct lane){.place = id, .pid = pid, .tid = tid});
    }
    struct lane *lane = &exporter->lanes.items[id];
    lane->name = name != 0 ? name : lane->name;
    return lane;
}

static int compare_lanes(const void *left, const void *right)
{
    const struct lane *a = left;
    const struct lane *b = right;
    return a->total != b->total ? ORDER(b->total, a->total) : ORDER(a->place, b->place);
}

static void fill_lanes(struct exporter *exporter)
{
    const struct sample_table *table = exporter->table;
    for (size_t index = 0; index < table->rows.count; index++) {
        const struct table_row *row = &table->rows.items[index];
        int64_t value = table->columns.items[0].values.items[index];
        if (value != 0) {
            struct lane *lane = find_lane(exporter, row->labels);
            lane->total += value;
            ARRAY_PUSH(lane->entries, (struct entry){row->timed ? row->time : INT64_MAX, index});
        }
    }
    // speedscope can't open a file without a profile.
    if (exporter->lanes.count == 0) {
        find_lane(exporter, 0);
    }
    ARRAY_SORT(exporter->lanes, compare_lanes);
    ARRAY_EACH (lane, exporter->lanes) {
        ARRAY_SORT_BY_TIME(lane->entries);
    }
}

static void write_string(FILE *out, const char *text)
{
    json_t *string = json_string(text);
    json_dumpf(string, out, JSON_ENCODE_ANY);
    json_decref(string);
}

static const char *unit_for(const struct sample_table *table)
{
    const char *unit = table->columns.count > 0
                           ? dictionary_string(table->dictionary, table->columns.items[0].unit)
                           : "";
    switch (unit_nanoseconds(unit)) {
    case 1:
        return "nanoseconds";
    case MICROSECOND:
        return "microseconds";
    case MILLISECOND:
        return "milliseconds";
    case SECOND:
        return "seconds";
    default:
        return unit_bytes(unit) == 1 ? "bytes" : "none";
    }
}

static void write_lane_name(const struct exporter *exporter, const struct lane *lane)
{
    const char *name = dictionary_string(exporter->table->dictionary, lane->name);
    char *text = NULL;
    if (lane->tid != NULL) {
        text = memory_format("%s (tid %" PRId64 ")", lane->name != 0 ? name : "thread",
                             lane->tid->number);
    } else if (lane->pid != NULL) {
        text = memory_format("%s (pid %" PRId64 ")", lane->name != 0 ? name : "process",
                             lane->pid->number);
    } else {
        text = memory_format("%s", lane->name != 0 ? name : "samples");
    }
    write_string(exporter->out, text);
    free(text);
}

// There are many of these, and fprintf() would take most of the time.
static void write_index(FILE *out, uint32_t index)
{
    uint32_t scale = 1;
    while (index / scale >= 10) {
        scale *= 10;
    }
    for (; scale > 0; scale /= 10) {
        putc_unlocked((int)('0' + index / scale % 10), out);
    }
}

static void write_stack(struct exporter *exporter, uint32_t stack)
{
    const struct dictionary *dictionary = exporter->table->dictionary;
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(dictionary, stack, &depth);
    putc_unlocked('[', exporter->out);
    while (depth-- > 0) {
        uint32_t *place = &exporter->place_of_frame[frames[depth]];
        if (*place == 0) {
            const struct frame *frame = dictionary_frame(dictionary, frames[depth]);
            uint32_t key[] = {frame->function, frame->file};
            *place = intern_add(&exporter->frames, key, sizeof key) + 1;
        }
        write_index(exporter->out, *place - 1);
        if (depth > 0) {
            putc_unlocked(',', exporter->out);
        }
    }
    putc_unlocked(']', exporter->out);
}

static void write_lane(struct exporter *exporter, const struct lane *lane)
{
    FILE *out = exporter->out;
    const struct sample_table *table = exporter->table;
    fputs("{\"type\":\"sampled\",\"name\":", out);
    write_lane_name(exporter, lane);
    fprintf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRId64 ",\n\"samples\":[",
            unit_for(table), lane->total);
    ARRAY_EACH (entry, lane->entries) {
        fputs(entry > lane->entries.items ? "," : "", out);
        write_stack(exporter, table->rows.items[entry->row].stack);
    }
    fputs("],\n\"weights\":[", out);
    ARRAY_EACH (entry, lane->entries) {
        fprintf(out, "%s%" PRId64, entry > lane->entries.items ? "," : "",
                table->columns.items[0].values.items[entry->row]);
    }
    fputs("]}", out);
}

static void write_frames(const struct exporter *exporter)
{
    FILE *out = exporter->out;
    const struct dictionary *dictionary = exporter->table->dictionary;
    for (uint32_t id = 0; id < exporter->frames.entries.count; id++) {
        const uint32_t *key = intern_item(&exporter->frames, id);
        fputs(id > 0 ? ",\n{\"name\":" : "\n{\"name\":", out);
        write_string(out, dictionary_string(dictionary, key[0]));
        if (key[1] != 0) {
            fputs(",\"file\":", out);
            write_string(out, dictionary_string(dictionary, key[1]));
        }
        fputc('}', out);
    }
}

static void write_speedscope(FILE *out, const struct sample_table *table, note_list *warnings)
{
    struct exporter exporter = {
        .out = out,
        .table = table,
        .place_of_frame = NEW(uint32_t, table->dictionary->frames.entries.count),
    };
    fill_lanes(&exporter);
    if (exporter.lanes.items[0].total > LARGEST_EXACT) {
        notes_add(warnings, "Totals are above 2^53, so speedscope will round them.");
    }
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
          "\"exporter\":\"corecast\",\"activeProfileIndex\":0,\"profiles\":[",
          out);
    ARRAY_EACH (lane, exporter.lanes) {
        fputs(lane > exporter.lanes.items ? ",\n" : "\n", out);
        write_lane(&exporter, lane);
        ARRAY_FREE(lane->entries);
    }
    fputs("],\n\"shared\":{\"frames\":[", out);
    write_frames(&exporter);
    fputs("]}}\n", out);
    ARRAY_FREE(exporter.lanes);
    intern_free(&exporter.lane_ids);
    intern_free(&exporter.frames);
    free(exporter.place_of_frame);
}

const struct format_writer speedscope_writer = {
    .name = "speedscope",
    .has_one_type = true,
    .summing = SUM_UNTIMED,
    .labels = (const char *const[]){LABEL_EVENT, LABEL_THREAD, LABEL_PID, LABEL_TID, NULL},
    .needs_positive = true,
    .write = write_speedscope,
};
