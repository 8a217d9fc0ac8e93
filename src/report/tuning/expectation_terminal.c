#include "report/text/figures.h"
#include "report/text/values.h"
#include "report/tuning/expectation.h"

#define MOST_ROWS 5
#define MOST_LISTED 8

// Writes what was put in the stream as a paragraph.
static void paragraph_close(struct screen *screen, enum ink ink, struct memory_stream *stream)
{
    char *text = memory_stream_close(stream);
    screen_paragraph(screen, ink, 0, MOST_ROWS, text);
    free(text);
}

static void heading_write(struct screen *screen, const struct expectation *expectation)
{
    const struct nest *nest = expectation->nest;
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    fprintf(out, "%s(), at %s:%u", nest->function, nest->file, nest->line);
    ARRAY_EACH (size, nest->sizes) {
        fprintf(out, ", %s%s", size == nest->sizes.items ? "with " : "", *size);
    }
    paragraph_close(screen, INK_BOLD, &stream);

    out = memory_stream_open(&stream);
    if (expectation->flops > 0) {
        fprintf(out, "%s FLOPs in %s precision", figure_count(expectation->flops).text,
                nest->single ? "single" : "double");
    } else {
        fputs("No FLOPs", out);
    }
    fprintf(out, ", on %s. The hot stream is %s. Hotness:",
            value_figure(expectation->bytes, "bytes").text, expectation->streams.items[0].name);
    size_t listed = MINIMUM(expectation->streams.count, MOST_LISTED);
    for (size_t index = 0; index < listed; index++) {
        const struct expected_stream *item = &expectation->streams.items[index];
        fprintf(out, " %s %s%s", item->name, figure_count(item->hotness).text,
                index + 1 < expectation->streams.count ? ";" : ".");
    }
    fputs(listed < expectation->streams.count ? " ..." : "", out);
    paragraph_close(screen, INK_PLAIN, &stream);
}

static void levels_write(struct screen *screen, const struct expectation *expectation)
{
    static const char *const reasons[] = {
        [BASIS_FITS] = "all the data fits",
        [BASIS_ONCE] = "each line misses once",
        [BASIS_TILED] = "its tiles fit",
        [BASIS_HOT_STREAM] = "lines are fetched again",
    };
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Cache", "Size", "Expected misses", "FLOP/byte",
                  "Expected as written", "Because");
    for (size_t index = 0; index < expectation->level_count; index++) {
        const struct expected_level *level = &expectation->levels[index];
        TABLE_ADD_ROW(&table, ROW_PLAIN, level->name,
                      value_figure((double)level->cache.bytes, "bytes").text,
                      figure_count(level->expected_misses).text,
                      figure_number(level->expected_intensity).text,
                      figure_count(level->written_misses).text, reasons[level->basis]);
    }
    screen_take_table(screen, table);
}

static void advice_write(struct screen *screen, const struct expectation *expectation)
{
    struct memory_stream stream;
    screen_end_line(screen);
    if (expectation->interchange) {
        fprintf(memory_stream_open(&stream), "Interchange the loops at line %u from %s to %s.",
                expectation->order_line, expectation->order, expectation->best_order);
        paragraph_close(screen, INK_BOLD, &stream);
    }
    bool advised = expectation->interchange;
    bool refetches = false;
    for (size_t index = 0; index < expectation->level_count; index++) {
        const struct expected_level *level = &expectation->levels[index];
        refetches |= level->written_misses > 1.2 * level->compulsory_misses;
        if (level->tile > 0) {
            FILE *out = memory_stream_open(&stream);
            fprintf(out, "Tiles of %d a side fit %s: expect %s misses there", level->tile,
                    level->name, figure_count(level->tiled_misses).text);
            if (expectation->flops > 0) {
                fprintf(out, ", and %s FLOP/byte", figure_number(level->tiled_intensity).text);
            }
            fputs(".", out);
            paragraph_close(screen, INK_PLAIN, &stream);
            advised = true;
        }
    }
    FILE *out = memory_stream_open(&stream);
    if (refetches && expectation->carried[0] != '\0') {
        fprintf(out,
                "%s is written at one place and read at another, so another order or tiles "
                "might change the result, and neither was tried. ",
                expectation->carried);
    } else if (!advised) {
        fputs("No other order or tile was found that would miss much less. ", out);
    }
    fputs("All of this is worked out from the source, for one run with cold caches. To measure "
          "it, add -- COMMAND.",
          out);
    paragraph_close(screen, INK_FAINT, &stream);
}

void report_expectation_terminal(struct screen *screen, const struct expectation *expectation,
                                 bool with_advice)
{
    heading_write(screen, expectation);
    levels_write(screen, expectation);
    if (with_advice) {
        advice_write(screen, expectation);
    }
}
