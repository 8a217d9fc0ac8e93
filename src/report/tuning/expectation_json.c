#include "report/document.h"
#include "report/tuning/expectation.h"

static json_t *count_json(double count)
{
    return count < 0x1p63 ? json_integer((json_int_t)(count + 0.5)) : json_real(count);
}

static json_t *level_json(const struct expectation *expectation, size_t index)
{
    static const char *const bases[] = {
        [BASIS_FITS] = "fits",
        [BASIS_ONCE] = "once",
        [BASIS_TILED] = "tiled",
        [BASIS_HOT_STREAM] = "hot_stream",
    };
    const struct expected_level *level = &expectation->levels[index];
    json_t *object = json_object();
    document_set(object, "name", json_text(level->name));
    document_set(object, "bytes", count_json((double)level->cache.bytes));
    document_set(object, "line_bytes", json_integer(level->cache.line_bytes));
    document_set(object, "ways",
                 level->cache.ways > 0 ? json_integer(level->cache.ways) : json_null());
    document_set(object, "expected_misses", count_json(level->expected_misses));
    document_set(object, "expected_intensity", document_number(level->expected_intensity));
    document_set(object, "basis", json_text(bases[level->basis]));
    document_set(object, "borderline", json_boolean(level->borderline));
    document_set(object, "compulsory_misses", count_json(level->compulsory_misses));
    document_set(object, "written_misses", count_json(level->written_misses));
    document_set(object, "written_intensity",
                 document_number(expectation_intensity(expectation, index, level->written_misses)));
    document_set(object, "reordered_misses", count_json(level->reordered_misses));
    document_set(object, "tile", level->tile > 0 ? json_integer(level->tile) : json_null());
    document_set(object, "tiled_misses", count_json(level->tiled_misses));
    document_set(object, "tiled_intensity", document_number(level->tiled_intensity));
    return object;
}

static json_t *nest_json(const struct expectation *expectation)
{
    const struct nest *nest = expectation->nest;
    json_t *object = json_object();
    document_set(object, "file", json_text(nest->file));
    document_set(object, "function", json_text(nest->function));
    document_set(object, "line", json_integer(nest->line));
    document_set(object, "last_line", json_integer(nest->last_line));
    document_set(object, "sizes", document_notes(&nest->sizes));
    document_set(object, "precision",
                 json_text(expectation->flops == 0 ? NULL
                           : nest->single          ? "single"
                                                   : "double"));
    document_set(object, "order", json_text(expectation->order));
    document_set(object, "order_line", json_integer(expectation->order_line));
    document_set(object, "best_order", json_text(expectation->best_order));
    document_set(object, "tiled", json_boolean(expectation->tiled));
    document_set(object, "carried",
                 json_text(expectation->carried[0] != '\0' ? expectation->carried : NULL));
    return object;
}

json_t *report_expectation_document(const struct expectation *expectation,
                                    const note_list *warnings)
{
    json_t *streams = json_array();
    ARRAY_EACH (stream, expectation->streams) {
        json_t *object = json_object();
        document_set(object, "name", json_text(stream->name));
        document_set(object, "hotness", count_json(stream->hotness));
        document_set(object, "bytes", count_json(stream->bytes));
        json_array_append_new(streams, object);
    }
    json_t *levels = json_array();
    for (size_t index = 0; index < expectation->level_count; index++) {
        json_array_append_new(levels, level_json(expectation, index));
    }
    json_t *document = document_new(warnings);
    document_set(document, "nest", nest_json(expectation));
    document_set(document, "flops", count_json(expectation->flops));
    document_set(document, "loads", count_json(expectation->loads));
    document_set(document, "stores", count_json(expectation->stores));
    document_set(document, "bytes", count_json(expectation->bytes));
    document_set(document, "hot_stream", json_text(expectation->streams.items[0].name));
    document_set(document, "streams", streams);
    document_set(document, "levels", levels);
    return document;
}
