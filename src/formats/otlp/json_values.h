// Strings, integers and ids, as OTLP's JSON spells them for spans and for profiles.
#pragma once

#include "base/text.h"
#include "formats/json/node.h"

// Empty for what isn't a string.
struct text otlp_json_text(struct node string);

// A 64-bit integer is a number or a string. One that is absent is 0.
bool otlp_json_integer(struct node value, int64_t *integer);

// An id of `count` 64-bit words, which start as zero. Its length tells hex from base64.
bool otlp_json_id(struct node value, uint64_t *words, size_t count);
