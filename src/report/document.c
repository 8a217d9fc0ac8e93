#include "report/document.h"

#include <math.h>

#include "base/units.h"

#define SCHEMA 1
#define SIZE_LIMIT_MIB 128

json_t *document_number(double value)
{
    // Adding zero turns -0 into 0.
    double rounded = round(value * 1e6) / 1e6 + 0.0;
    return isfinite(rounded) ? json_real(rounded) : json_null();
}

json_t *document_number_if(bool known, double value)
{
    return known ? document_number(value) : json_null();
}

json_t *document_take_text(char *text)
{
    json_t *string = json_text(text);
    free(text);
    return string;
}

json_t *document_time(int64_t since_epoch)
{
    return json_string(units_format_time(since_epoch).text);
}

json_t *document_notes(const note_list *notes)
{
    json_t *list = json_array();
    ARRAY_EACH (note, *notes) {
        json_array_append_new(list, json_text(*note));
    }
    return list;
}

json_t *document_new(const note_list *warnings)
{
    json_t *document = json_object();
    document_set(document, "schema", json_integer(SCHEMA));
    document_set(document, "warnings", document_notes(warnings));
    return document;
}

void document_set(json_t *object, const char *key, json_t *value)
{
    // Only a key that isn't UTF-8, or a NULL value, fails. Either is a fault of the caller's.
    if (json_object_set_new(object, key, value) != 0) {
        memory_exhausted();
    }
}

json_t *document_add_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    document_set(object, key, array);
    return array;
}

// DEL is the one control character that jansson leaves as it is.
static int write_piece(const char *bytes, size_t size, void *out)
{
    for (size_t index = 0; index < size; index++) {
        if (bytes[index] == '\x7f') {
            fputs("\\u007F", out);
        } else {
            fputc(bytes[index], out);
        }
    }
    return 0;
}

void document_write(FILE *out, json_t *document)
{
    size_t flags = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);
    json_dump_callback(document, write_piece, out, flags);
    fputc('\n', out);
    json_decref(document);
}

json_t *document_load(struct input *input, const char *what, const char *remedy,
                      struct error *error)
{
    struct text bytes;
    size_t wanted = 4096;
    for (;; wanted *= 2) {
        if (!input_peek(input, wanted, &bytes, error)) {
            return NULL;
        }
        if (bytes.size < wanted) {
            break;
        }
        if (wanted >= (size_t)SIZE_LIMIT_MIB << 20) {
            error_set(error, remedy, "%s: it is over %d MiB, too large for %s", input_name(input),
                      SIZE_LIMIT_MIB, what);
            return NULL;
        }
    }
    text_take(&bytes, "\xef\xbb\xbf");
    json_error_t fault;
    json_t *document = json_loadb(bytes.size > 0 ? bytes.start : "", bytes.size, 0, &fault);
    if (document == NULL) {
        error_set(error, remedy, "%s:%d: it isn't %s in JSON: %s", input_name(input), fault.line,
                  what, fault.text);
    }
    return document;
}
