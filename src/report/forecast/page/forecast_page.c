// The forecast's parts, put together as a report or handed to the web page.
#include "base/units.h"
#include "forecast/restart.h"
#include "report/document.h"
#include "report/forecast/forecast.h"
#include "report/forecast/page/sections.h"
#include "report/forecast/wording.h"
#include "report/html/markup.h"

static void answer_write(FILE *out, const struct view *view)
{
    const struct recorded *recorded = &view->forecast->recorded;
    fputs("<header id='answer'>\n<p class='masthead'><b>corecast</b>", out);
    if (recorded->wall_clock && view->forecast->options.range == NULL) {
        struct short_text start = units_format_time(recorded->start);
        markup_element(out, "span", "Recorded on %.10s at %.5s UTC", start.text,
                       start.text + sizeof "YYYY-MM-DD");
    }
    fputs("</p>\n", out);
    section_headline(out, view);
    if (view->advised != NULL) {
        section_tiles(out, view);
    }
    section_facts(out, view);
    fputs("</header>\n", out);
}

void report_forecast_html(FILE *out, const struct forecast *forecast)
{
    struct view view;
    struct wording wording;
    view_init(&view, forecast);
    wording_init(&wording, &view);

    markup_begin_page(out, wording.headline);
    answer_write(out, &view);
    section_warnings(out, &view);
    section_latency(out, &view);
    section_endpoints(out, &view);
    section_sizes(out, &view);
    section_windows(out, &view);
    section_usage(out, &view);
    section_concurrency(out, &view);
    section_stacks(out, &view);
    if (view.advised != NULL) {
        section_change(out, &view);
    }
    section_evidence(out, &view);
    markup_end_page(out);

    wording_free(&wording);
    view_free(&view);
}

static void part_set(json_t *parts, const char *key, void (*write)(FILE *, const struct view *),
                     const struct view *view)
{
    struct memory_stream stream;
    write(memory_stream_open(&stream), view);
    document_set(parts, key, document_take_text(memory_stream_close(&stream)));
}

static json_t *size_parts(struct view view, const struct candidate *size)
{
    view.featured = size;
    json_t *parts = json_object();
    document_set(parts, "cores", document_number(size->cores));
    document_set(parts, "meets_goals",
                 view_can_judge(&view) ? json_boolean(size->meets_goals) : json_null());
    document_set(parts, "outcome", document_take_text(wording_outcome(&view)));
    document_set(parts, "cliff", document_take_text(restart_cliff_text(view.forecast, size)));
    part_set(parts, "tiles", section_tiles, &view);
    part_set(parts, "endpoints", section_endpoints, &view);
    part_set(parts, "change", section_change, &view);
    return parts;
}

void report_forecast_parts(FILE *out, const struct forecast *forecast)
{
    struct view view;
    view_init(&view, forecast);
    json_t *parts = json_object();
    part_set(parts, "headline", section_headline, &view);
    part_set(parts, "facts", section_facts, &view);
    part_set(parts, "warnings", section_warnings, &view);
    part_set(parts, "latency", section_latency, &view);
    part_set(parts, "sizes", section_sizes, &view);
    part_set(parts, "windows", section_windows, &view);
    part_set(parts, "usage", section_usage, &view);
    part_set(parts, "concurrency", section_concurrency, &view);
    part_set(parts, "stacks", section_stacks, &view);
    part_set(parts, "evidence", section_evidence, &view);
    json_t *sizes = json_array();
    ARRAY_EACH (size, view.sizes) {
        json_array_append_new(sizes, size_parts(view, *size));
    }
    document_set(parts, "by_size", sizes);
    view_free(&view);

    json_t *document = report_forecast_document(forecast);
    document_set(document, "parts", parts);
    document_write(out, document);
}
