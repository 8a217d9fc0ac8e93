#include "cli/server/store_outcome.h"

#include <inttypes.h>

#include "cli/common/console.h"
#include "report/document.h"
#include "report/text/figures.h"
#include "report/text/values.h"

static note_list describe_damage(const struct inspection *inspection)
{
    note_list notes = {0};
    ARRAY_EACH (damage, inspection->damages) {
        if (damage->series == NULL) {
            ARRAY_PUSH(notes, memory_format("%s: %s.", damage->name, damage->fault));
            continue;
        }
        ARRAY_PUSH(notes,
                   memory_format("%s: %s. It is %s of %s between %s and %s.", damage->name,
                                 damage->fault,
                                 damage->is_rollup ? "a rollup, which can be made again," : "data",
                                 damage->series, units_format_time(damage->extent.start).text,
                                 units_format_time(damage->extent.end).text));
    }
    return notes;
}

static json_t *damage_json(const struct damage *damage)
{
    bool has_extent = damage->series != NULL;
    json_t *object = json_object();
    document_set(object, "name", json_text(damage->name));
    document_set(object, "fault", json_text(damage->fault));
    document_set(object, "series", json_text(damage->series));
    document_set(object, "from", has_extent ? document_time(damage->extent.start) : json_null());
    document_set(object, "to", has_extent ? document_time(damage->extent.end) : json_null());
    document_set(object, "rollup", json_boolean(damage->is_rollup));
    return object;
}

static json_t *damages_json(const struct inspection *inspection)
{
    json_t *damaged = json_array();
    ARRAY_EACH (damage, inspection->damages) {
        json_array_append_new(damaged, damage_json(damage));
    }
    return damaged;
}

static void inspection_write_json(const struct inspection *inspection, const note_list *warnings)
{
    json_t *document = document_new(warnings);
    document_set(document, "sound", json_boolean(inspection->damages.count == 0));
    document_set(document, "series", json_integer(inspection->series));
    document_set(document, "uploads", json_integer(inspection->uploads));
    document_set(document, "segments", json_integer(inspection->segments));
    document_set(document, "bytes", json_integer(inspection->bytes));
    document_set(document, "damaged", damages_json(inspection));
    document_write(stdout, document);
}

static void inspection_write_text(const struct inspection *inspection, bool is_backup)
{
    printf("%s %" PRId64 " series: %" PRId64 " upload%s in %" PRId64 " segment%s, %s.\n",
           is_backup ? "Copied" : "Checked", inspection->series, inspection->uploads,
           figure_plural(inspection->uploads), inspection->segments,
           figure_plural(inspection->segments),
           value_figure((double)inspection->bytes, "bytes").text);
    if (inspection->damages.count == 0) {
        puts("No damage was found.");
    } else {
        printf("Damaged: %zu.\n", inspection->damages.count);
    }
}

static bool copy_is_complete(const struct copy_report *report)
{
    return report->inspection.damages.count == 0 && report->differences.count == 0;
}

static void copy_write_json(const struct copy_report *report, const note_list *warnings)
{
    json_t *document = document_new(warnings);
    document_set(document, "complete", json_boolean(copy_is_complete(report)));
    document_set(document, "series", json_integer(report->inspection.series));
    document_set(document, "uploads", json_integer(report->inspection.uploads));
    document_set(document, "written", json_integer(report->written));
    document_set(document, "stretches", json_integer(report->stretches));
    document_set(document, "spans", json_integer(report->spans));
    document_set(document, "damaged", damages_json(&report->inspection));
    json_t *differences = json_array();
    ARRAY_EACH (difference, report->differences) {
        json_t *object = json_object();
        document_set(object, "series", json_text(difference->series));
        document_set(object, "measure", json_text(difference->measure));
        document_set(object, "folder", json_integer(difference->expected));
        document_set(object, "clickhouse", json_integer(difference->found));
        json_array_append_new(differences, object);
    }
    document_set(document, "differences", differences);
    document_write(stdout, document);
}

static void copy_write_text(const struct copy_report *report)
{
    const struct inspection *inspection = &report->inspection;
    printf("Copied %" PRId64 " of %" PRId64 " upload%s, in %" PRId64 " series%s.\n",
           report->written, inspection->uploads, figure_plural(inspection->uploads),
           inspection->series,
           copy_is_complete(report) && report->written < inspection->uploads
               ? "; the rest were there already"
               : "");
    if (copy_is_complete(report)) {
        puts("ClickHouse has every upload, and its totals, stretches and spans agree with the "
             "folder's.");
    } else if (inspection->damages.count > 0) {
        printf("Damaged: %zu.\n", inspection->damages.count);
    }
}

void store_outcome_show_inspection(const struct inspection *inspection, bool is_backup,
                                   bool as_json)
{
    note_list warnings = describe_damage(inspection);
    console_warnings(&warnings);
    if (as_json) {
        inspection_write_json(inspection, &warnings);
    } else {
        inspection_write_text(inspection, is_backup);
    }
    notes_free(&warnings);
}

void store_outcome_show_copy(const struct copy_report *report, bool as_json)
{
    note_list warnings = describe_damage(&report->inspection);
    ARRAY_EACH (difference, report->differences) {
        ARRAY_PUSH(warnings, memory_format("%s differs in its %s: the folder has %" PRId64
                                           ", and ClickHouse %" PRId64 ".",
                                           difference->series, difference->measure,
                                           difference->expected, difference->found));
    }
    console_warnings(&warnings);
    if (as_json) {
        copy_write_json(report, &warnings);
    } else {
        copy_write_text(report);
    }
    notes_free(&warnings);
}
