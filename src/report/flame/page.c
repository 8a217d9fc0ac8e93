// The graph's JSON document, and the page that carries it.
#include "report/document.h"
#include "report/flame/bundle.h"
#include "report/flame/flame.h"
#include "report/flame/package.h"
#include "report/html/markup.h"
#include "report/text/values.h"

static void column_add(json_t *column, int64_t value)
{
    json_array_append_new(column, json_integer(value));
}

static json_t *functions_json(const struct flame *flame)
{
    json_t *table = json_object();
    json_t *names = document_add_array(table, "name");
    json_t *packages = document_add_array(table, "package");
    ARRAY_EACH (function, flame->functions) {
        json_array_append_new(names, json_text(function->name));
        column_add(packages, package_hash(function->name));
    }
    for (size_t side = 0; side < flame->side_count; side++) {
        json_t *selves = document_add_array(table, side == FLAME_NEW ? "self" : "base_self");
        json_t *totals = document_add_array(table, side == FLAME_NEW ? "total" : "base_total");
        json_t *stacks = document_add_array(table, side == FLAME_NEW ? "stacks" : "base_stacks");
        ARRAY_EACH (function, flame->functions) {
            column_add(selves, function->self[side]);
            column_add(totals, function->total[side]);
            column_add(stacks, (int64_t)function->stacks[side]);
        }
    }
    return table;
}

static json_t *highlight_json(const struct flame *flame)
{
    json_t *indexes = json_array();
    ARRAY_EACH (function, flame->functions) {
        if (function->is_highlighted) {
            column_add(indexes, function - flame->functions.items);
        }
    }
    return indexes;
}

static json_t *tree_json(const flame_tree *tree, size_t side_count)
{
    json_t *table = json_object();
    json_t *functions = document_add_array(table, "function");
    json_t *depths = document_add_array(table, "depth");
    ARRAY_EACH (node, *tree) {
        column_add(functions, node->function);
        column_add(depths, node->depth);
    }
    for (size_t side = 0; side < side_count; side++) {
        json_t *selves = document_add_array(table, side == FLAME_NEW ? "self" : "base_self");
        ARRAY_EACH (node, *tree) {
            column_add(selves, node->self[side]);
        }
    }
    return table;
}

// The scale keeps all its digits, so that the page works out the same figures as we do.
static json_t *side_json(const struct flame_side *side)
{
    json_t *object = json_object();
    document_set(object, "total", json_integer(side->sums->total));
    document_set(object, "scale", json_real(side->scale));
    document_set(object, "summary", document_take_text(value_title(side->sums)));
    return object;
}

json_t *report_flame_document(const struct flame *flame, const note_list *warnings)
{
    const struct stack_sums *sums = flame->sides[FLAME_NEW].sums;
    json_t *document = document_new(warnings);
    document_set(document, "type", json_text(sums->type));
    document_set(document, "unit", json_text(sums->unit));
    document_set(document, "unit_nanoseconds", json_integer(unit_nanoseconds(sums->unit)));
    document_set(document, "unit_bytes", json_integer(unit_bytes(sums->unit)));
    document_set(document, "new", side_json(&flame->sides[FLAME_NEW]));
    document_set(document, "base",
                 flame->side_count > 1 ? side_json(&flame->sides[FLAME_BASE]) : json_null());
    document_set(document, "functions", functions_json(flame));
    document_set(document, "highlight", flame->has_highlight ? highlight_json(flame) : json_null());
    document_set(document, "callees", tree_json(&flame->callees, flame->side_count));
    document_set(document, "callers",
                 flame->callers.count > 0 ? tree_json(&flame->callers, flame->side_count)
                                          : json_null());
    return document;
}

// Both can only be in a string. Without "<", nothing can end a script element or open a comment.
static int write_piece(const char *bytes, size_t size, void *out)
{
    for (size_t index = 0; index < size; index++) {
        if (bytes[index] == '<' || bytes[index] == '\x7f') {
            fprintf(out, "\\u%04X", bytes[index]);
        } else {
            fputc_unlocked(bytes[index], out);
        }
    }
    return 0;
}

// Releases the document.
static void write_compact(FILE *out, json_t *document)
{
    json_dump_callback(document, write_piece, out, JSON_COMPACT | JSON_ENSURE_ASCII);
    fputc('\n', out);
    json_decref(document);
}

void report_flame_json(FILE *out, const struct flame *flame, const note_list *warnings)
{
    write_compact(out, report_flame_document(flame, warnings));
}

void report_flame_html(FILE *out, const void *context)
{
    const struct flame_report *report = context;
    fprintf(out,
            "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
            "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
            "script-src 'sha256-%s'; style-src 'sha256-%s'; base-uri 'none'; "
            "form-action 'none'\">\n"
            "<meta name='viewport' content='width=device-width, initial-scale=1'>\n",
            flame_js_hash, flame_css_hash);
    markup_element(out, "title", "%s", report->title);
    fprintf(out,
            "<style>%s</style>\n</head>\n<body>\n<main></main>\n"
            "<noscript>This page needs JavaScript. An output whose name ends in .svg doesn't."
            "</noscript>\n<script type='application/json' id='data'>",
            flame_css_text);
    json_t *data = json_object();
    document_set(data, "title", json_text(report->title));
    document_set(data, "graph", report_flame_document(report->flame, report->warnings));
    document_set(data, "diff", report->diff != NULL ? json_incref(report->diff) : json_null());
    write_compact(out, data);
    fprintf(out, "</script>\n<script>%s</script>\n</body>\n</html>\n", flame_js_text);
}
