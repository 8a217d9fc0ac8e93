#include "report/profiles/conversion.h"

#include "report/document.h"

void report_conversion_json(FILE *out, const struct conversion *conversion,
                            const note_list *warnings)
{
    json_t *types = json_array();
    ARRAY_EACH (type, conversion->types) {
        json_t *entry = json_object();
        document_set(entry, "name", json_text(type->name));
        document_set(entry, "unit", json_text(type->unit));
        document_set(entry, "total", json_integer(type->total));
        json_array_append_new(types, entry);
    }
    json_t *document = document_new(warnings);
    document_set(document, "format", json_text(conversion->format));
    document_set(document, "output", json_text(conversion->output));
    document_set(document, "bytes", json_integer((json_int_t)conversion->bytes));
    document_set(document, "types", types);
    document_set(document, "not_kept", document_notes(&conversion->losses));
    document_write(out, document);
}

char *report_conversion_losses(const struct conversion *conversion)
{
    if (conversion->losses.count == 0) {
        return NULL;
    }
    struct memory_stream stream;
    fputs("Left out:", memory_stream_open(&stream));
    ARRAY_EACH (loss, conversion->losses) {
        fprintf(stream.out, " %s%c", *loss, loss == &ARRAY_LAST(conversion->losses) ? '.' : ';');
    }
    return memory_stream_close(&stream);
}
