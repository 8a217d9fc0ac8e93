// Reads a selector's text. Strings are quoted as in PromQL: "..." and '...' have Go's escapes, and
// `...` has none.
#include "store/selector.h"

#include "base/unicode.h"

#define FORM "Write it as {service_name=\"shop\", zone=~\"eu-.*\"}."
#define ESCAPES                                                                                    \
    "Write \\\\ for a backslash, or put the value in `backticks`, which have no escapes."

struct parser {
    const char *start;
    struct text rest;
    byte_list name;
    byte_list value;
    struct error *error;
};

// Puts the column of `place`, in characters, before the error's cause.
static bool parser_locate(const struct parser *parser, const char *place)
{
    size_t column = 1;
    for (const char *byte = parser->start; byte < place; byte++) {
        column += ((uint8_t)*byte & 0xc0) != 0x80;
    }
    struct error fault = *parser->error;
    return error_set(parser->error, fault.remedy, "the selector, at column %zu: %s", column,
                     fault.cause);
}

static bool parser_fail(const struct parser *parser, const char *place, const char *remedy,
                        const char *cause)
{
    error_set(parser->error, remedy, "%s", cause);
    return parser_locate(parser, place);
}

static bool starts_typographic_quote(struct text text)
{
    static const char *const quotes[] = {"\u201c", "\u201d", "\u2018", "\u2019",
                                         "\u201e", "\u00ab", "\u00bb"};
    for (size_t index = 0; index < COUNT_OF(quotes); index++) {
        if (text_starts_with(text, quotes[index])) {
            return true;
        }
    }
    return false;
}

static bool parser_fail_typographic(const struct parser *parser, const char *place)
{
    return parser_fail(parser, place, "Type the quotes again as plain ones: \".",
                       "this is a typographic quote, as word processors and chats make");
}

static bool parser_expected(const struct parser *parser, const char *wanted, const char *remedy)
{
    if (starts_typographic_quote(parser->rest)) {
        return parser_fail_typographic(parser, parser->rest.start);
    }
    error_set(parser->error, remedy, "expected %s%s", wanted,
              parser->rest.size == 0 ? ", but it ends" : "");
    return parser_locate(parser, parser->rest.start);
}

// Blanks include those that come with pasted text: a no-break space and a byte-order mark.
static void parser_skip_blanks(struct parser *parser)
{
    struct text *rest = &parser->rest;
    do {
        *rest = text_trim_start(*rest);
        if (text_starts_with(*rest, "#")) {
            *rest = text_after(*rest, text_find(*rest, "\n"));
        }
    } while (text_take(rest, "\n") || text_take(rest, "\u00a0") ||
             text_take(rest, BYTE_ORDER_MARK));
}

static bool parser_take(struct parser *parser, const char *token)
{
    bool is_taken = text_take(&parser->rest, token);
    parser_skip_blanks(parser);
    return is_taken;
}

static bool take_digits(struct text *text, size_t count, int base, uint32_t *number)
{
    *number = 0;
    for (size_t index = 0; index < count; index++) {
        int digit = index < text->size ? character_hex_value(text->start[index]) : -1;
        if (digit < 0 || digit >= base) {
            return false;
        }
        *number = *number * base + digit;
    }
    *text = text_after(*text, count);
    return true;
}

static bool add_character(byte_list *bytes, uint32_t code)
{
    if (code == 0 || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
        return false;
    }
    unicode_append(bytes, code);
    return true;
}

// Takes what follows a backslash.
static bool take_escape(struct text *text, byte_list *bytes)
{
    static const char letters[] = "abfnrtv\\\"'";
    static const char meanings[] = "\a\b\f\n\r\t\v\\\"'";
    const char *letter = text->size > 0 ? strchr(letters, text->start[0]) : NULL;
    uint32_t code = 0;
    if (letter != NULL) {
        *text = text_after(*text, 1);
        return add_character(bytes, meanings[letter - letters]);
    }
    if (text_take(text, "u")) {
        return take_digits(text, 4, 16, &code) && add_character(bytes, code);
    }
    if (text_take(text, "U")) {
        return take_digits(text, 8, 16, &code) && add_character(bytes, code);
    }
    bool has_digits =
        text_take(text, "x") ? take_digits(text, 2, 16, &code) : take_digits(text, 3, 8, &code);
    ARRAY_PUSH(*bytes, (char)code);
    return has_digits && code > 0 && code <= UINT8_MAX;
}

static bool parser_sees_string(const struct parser *parser)
{
    return parser->rest.size > 0 && strchr("\"'`", parser->rest.start[0]) != NULL;
}

static bool parser_read_string(struct parser *parser, byte_list *bytes)
{
    struct text *rest = &parser->rest;
    const char *opening = rest->start;
    const char quote[] = {*opening, '\0'};
    const char *typographic = NULL;
    *rest = text_after(*rest, 1);
    bytes->count = 0;
    while (rest->size > 0 && !text_starts_with(*rest, quote)) {
        const char *place = rest->start;
        typographic = starts_typographic_quote(*rest) ? place : typographic;
        *rest = text_after(*rest, 1);
        if (*place != '\\' || *opening == '`') {
            ARRAY_PUSH(*bytes, *place);
        } else if (!take_escape(rest, bytes)) {
            return parser_fail(parser, place, ESCAPES, "this backslash starts no valid escape");
        }
    }
    ARRAY_PUSH(*bytes, '\0');
    if (parser_take(parser, quote)) {
        return true;
    }
    return typographic != NULL ? parser_fail_typographic(parser, typographic)
                               : parser_fail(parser, opening, FORM, "this quote is never closed");
}

static bool parser_read_name(struct parser *parser, byte_list *bytes)
{
    size_t length = label_name_length(parser->rest);
    ARRAY_RESERVE(*bytes, length + 1);
    *(char *)mempcpy(bytes->items, parser->rest.start, length) = '\0';
    parser->rest = text_after(parser->rest, length);
    parser_skip_blanks(parser);
    return length > 0;
}

static bool parser_read_operator(struct parser *parser, enum match_kind *kind)
{
    static const enum match_kind longest_first[] = {MATCH_PATTERN, MATCH_NOT_PATTERN, MATCH_UNEQUAL,
                                                    MATCH_EQUAL};
    for (size_t index = 0; index < COUNT_OF(longest_first); index++) {
        *kind = longest_first[index];
        if (parser_take(parser, selector_operator(*kind))) {
            return true;
        }
    }
    return false;
}

static bool parser_read_term(struct parser *parser, struct selector *selector)
{
    const char *place = parser->rest.start;
    bool is_quoted = parser_sees_string(parser);
    if (is_quoted && !parser_read_string(parser, &parser->name)) {
        return false;
    }
    if (!is_quoted && !parser_read_name(parser, &parser->name)) {
        return parser_expected(parser, "a label's name or '}'", FORM);
    }
    const char *name = parser->name.items;
    if (is_quoted && (text_starts_with(parser->rest, ",") || text_starts_with(parser->rest, "}"))) {
        return selector_add(selector, LABEL_KIND, MATCH_EQUAL, name, parser->error) ||
               parser_locate(parser, place);
    }
    enum match_kind kind = MATCH_EQUAL;
    if (!parser_read_operator(parser, &kind)) {
        return parser_expected(parser, "=, !=, =~ or !~",
                               FORM " A name with other signs than '_' and '.' goes in quotes.");
    }
    if (!parser_sees_string(parser)) {
        return parser_expected(parser, "a value in quotes",
                               FORM " In a shell, put all of it in single quotes.");
    }
    return parser_read_string(parser, &parser->value) &&
           (selector_add(selector, name, kind, parser->value.items, parser->error) ||
            parser_locate(parser, place));
}

static bool parser_read(struct parser *parser, struct selector *selector)
{
    parser_skip_blanks(parser);
    if (parser_read_name(parser, &parser->value) &&
        !selector_add(selector, LABEL_KIND, MATCH_EQUAL, parser->value.items, parser->error)) {
        return false;
    }
    if (parser->rest.size == 0) {
        return true;
    }
    if (!parser_take(parser, "{")) {
        return parser_expected(parser, "'{'", FORM);
    }
    while (!parser_take(parser, "}")) {
        if (!parser_read_term(parser, selector)) {
            return false;
        }
        if (!parser_take(parser, ",") && !text_starts_with(parser->rest, "}")) {
            return parser_expected(parser, "',' or '}'", FORM);
        }
    }
    return parser->rest.size == 0 || parser_expected(parser, "nothing after '}'", FORM);
}

bool selector_parse(struct selector *selector, const char *text, struct error *error)
{
    *selector = (struct selector){0};
    struct parser parser = {.start = text, .rest = text_of(text), .error = error};
    if (parser.rest.size > SELECTOR_SIZE_LIMIT) {
        return error_set(error, "Shorten it.", "the selector is longer than %d bytes",
                         SELECTOR_SIZE_LIMIT);
    }
    bool success = parser_read(&parser, selector);
    ARRAY_FREE(parser.name);
    ARRAY_FREE(parser.value);
    return success;
}
