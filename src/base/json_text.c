#include "base/json_text.h"

#include "base/unicode.h"

json_t *json_text(const char *text)
{
    if (text == NULL) {
        return json_null();
    }
    char *valid = unicode_repair(text_of(text));
    json_t *string = json_string(valid);
    free(valid);
    return string;
}
