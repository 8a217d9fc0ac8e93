// GitHub's Markdown. What comes from the input goes into code spans, as only there are mentions,
// issue numbers and bare links left alone.
#include "report/diff/diff_wording.h"
#include "report/text/escape.h"
#include "report/text/figures.h"

// A comment on a pull request holds 65,536 characters.
#define MOST_NAME_COLUMNS 160

static void write_fence(FILE *out, size_t size)
{
    for (size_t index = 0; index < size; index++) {
        fputc('`', out);
    }
}

// A table is cut into cells before code spans are found, so there a pipe needs a backslash.
// Renderers disagree about a backslash of the text's own before that one, so it is spelled out.
static void write_code(FILE *out, const char *text, size_t most_columns, bool in_table)
{
    char *visible = escape_shortened(text, most_columns);
    size_t fence = 1;
    for (const char *byte = visible; *byte != '\0'; byte++) {
        size_t run = strspn(byte, "`");
        fence = MAXIMUM(fence, run + 1);
        byte += run > 0 ? run - 1 : 0;
    }
    const char *padding = fence > 1 || visible[0] == '\0' ? " " : "";
    write_fence(out, fence);
    fputs(padding, out);
    for (const char *byte = visible; *byte != '\0'; byte++) {
        if (in_table && byte[0] == '\\' && byte[1] == '|') {
            fputs("\\x5c", out);
        } else {
            fprintf(out, "%s%c", in_table && *byte == '|' ? "\\" : "", *byte);
        }
    }
    fputs(padding, out);
    write_fence(out, fence);
    free(visible);
}

// Takes over the sentence, which must hold nothing from the input. It may be NULL.
static void write_sentence(FILE *out, const char *emphasis, char *sentence)
{
    if (sentence != NULL) {
        fprintf(out, "%s%s%s\n\n", emphasis, sentence, emphasis);
    }
    free(sentence);
}

static void write_offences(FILE *out, const struct gate *gate)
{
    size_t shown = MINIMUM(gate->offences.count, MOST_OFFENCES_SHOWN);
    for (size_t index = 0; index < shown; index++) {
        const struct offence *offence = &gate->offences.items[index];
        fputs(offence->name != NULL ? "- " : "- The whole profile", out);
        if (offence->name != NULL) {
            write_code(out, offence->name, MOST_NAME_COLUMNS, false);
        }
        fprintf(out, ": %s\n", diff_offence_phrase(offence).text);
    }
    if (shown < gate->offences.count) {
        fprintf(out, "- and %zu more\n", gate->offences.count - shown);
    }
    fputs(shown > 0 ? "\n" : "", out);
}

static void write_row(FILE *out, const struct table_line *row)
{
    const char *name = ARRAY_LAST(row->cells);
    fputs("| ", out);
    if (row->kind == ROW_HEADING) {
        fputs(name, out);
    } else {
        write_code(out, name, MOST_NAME_COLUMNS, true);
    }
    for (size_t column = 0; column + 1 < row->cells.count; column++) {
        struct text cell = text_trim_end(text_of(row->cells.items[column]));
        bool has_star = text_ends_with(cell, " *");
        fprintf(out, has_star ? " | **%.*s** \\*" : " | %.*s",
                (int)(cell.size - (has_star ? strlen(" *") : 0)), cell.start);
    }
    fputs(row->kind == ROW_HEADING ? " |\n|:--|--:|--:|--:|--:|--:|\n" : " |\n", out);
}

static void write_warnings(FILE *out, const note_list *warnings)
{
    if (warnings->count == 0) {
        return;
    }
    fprintf(out, "<details><summary>%zu warning%s</summary>\n\n", warnings->count,
            figure_plural((double)warnings->count));
    ARRAY_EACH (warning, *warnings) {
        fputs("- ", out);
        write_code(out, *warning, SIZE_MAX, false);
        fputc('\n', out);
    }
    fputs("\n</details>\n", out);
}

void report_diff_markdown(FILE *out, const struct diff_view *view)
{
    const struct diff *diff = view->diff;
    write_sentence(out, "**", diff_gate_sentence(diff));
    write_offences(out, &diff->gate);
    write_sentence(out, "**", diff_verdict_sentence(diff));
    fputs("Total ", out);
    write_code(out, diff->type, MOST_NAME_COLUMNS, false);
    write_sentence(out, "", diff_totals_ending(diff));
    write_sentence(out, "", diff_mode_sentence(diff));
    if (diff->functions.count > 0) {
        struct table table = diff_table(view);
        ARRAY_EACH (row, table.rows) {
            write_row(out, row);
        }
        fputc('\n', out);
        if (table.left_out > 0) {
            fprintf(out, "%s more are left out. ", figure_count((double)table.left_out).text);
        }
        write_sentence(out, "", diff_legend_sentence(view));
        table_free(&table);
    }
    write_warnings(out, view->warnings);
}
