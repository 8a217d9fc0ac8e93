// Turns a file's bytes into text, and finds its reader from the content.
#include <ctype.h>
#include <iconv.h>

#include "base/unicode.h"
#include "runtime/config/readers.h"

// What web pages and word processors make of plain characters.
static const struct {
    const char *typographic;
    char plain;
} look_alikes[] = {
    {"\u201c", '"'},  {"\u201d", '"'},  {"\u201e", '"'}, {"\u2033", '"'},
    {"\u2018", '\''}, {"\u2019", '\''}, {"\u00a0", ' '}, {"\u2013", '-'},
};

// NULL if it isn't text. Release it with free().
static char *text_decode(struct text bytes)
{
    bool is_wide = text_starts_with(bytes, "\xff\xfe") || text_starts_with(bytes, "\xfe\xff");
    text_take(&bytes, BYTE_ORDER_MARK);
    iconv_t converter = iconv_open("UTF-8", is_wide                   ? "UTF-16"
                                            : unicode_is_valid(bytes) ? "UTF-8"
                                                                      : "CP1252");
    size_t room = bytes.size * 3;
    char *text = NEW(char, room + 1);
    char *in = (char *)bytes.start;
    char *out = text;
    bool good = (intptr_t)converter != -1;
    if (good) {
        good = iconv(converter, &in, &bytes.size, &out, &room) != (size_t)-1;
        iconv_close(converter);
    }
    if (!good || text + strlen(text) != out) {
        free(text);
        return NULL;
    }
    for (char *at = text; (at = strchr(at, '\r')) != NULL; at++) {
        *at = at[1] == '\n' ? '\r' : '\n';
    }
    // Markdown's fences come along with a snippet.
    for (char *at = text; (at = strstr(at, "```")) != NULL; at++) {
        if (at == text || at[-1] == '\n') {
            memset(at, ' ', strcspn(at, "\n"));
        }
    }
    return text;
}

// In place. Returns the line of the first change, or 0 for none.
static int text_straighten(char *text)
{
    int line = 0;
    char *out = text;
    for (struct text rest = text_of(text); rest.size > 0; out++) {
        size_t index = 0;
        while (index < COUNT_OF(look_alikes) && !text_take(&rest, look_alikes[index].typographic)) {
            index++;
        }
        if (index == COUNT_OF(look_alikes)) {
            *out = rest.start[0];
            rest = text_after(rest, 1);
            continue;
        }
        *out = look_alikes[index].plain;
        line = line > 0 ? line : text_line_at(text_of(text), (size_t)(out - text));
    }
    *out = '\0';
    return line;
}

bool reading_fail(struct reading *reading, struct text text, int line, const char *language,
                  const char *fault)
{
    // A parser often notices on the line after the slip, so the last name up to there is given.
    char name[64] = "";
    for (int number = 1; number <= line && text.size > 0; text = text_after(text, 1)) {
        char word[sizeof name];
        size_t size = 0;
        while (size < MINIMUM(text.size, sizeof word - 1) &&
               (isalnum((unsigned char)text.start[size]) || text.start[size] == '.')) {
            size++;
        }
        snprintf(word, sizeof word, "%.*s", (int)size, text.start);
        struct setting setting = {.form = SETTING_APP_CONFIG, .name = word, .value = ""};
        if (number >= line - 1 && setting_runtime(&setting) != RUNTIME_UNKNOWN) {
            memcpy(name, word, sizeof name);
        }
        text = text_after(text, size > 0 ? size - 1 : 0);
        number += text.start[0] == '\n';
    }
    return error_set(&reading->error, "Mend that line: the runtime would reject it too.",
                     "%s:%d: broken %s%s%s: %s", reading->file, line, language,
                     name[0] != '\0' ? " at or after " : "", name, fault);
}

static bool text_read(struct reading *reading, struct text text)
{
    struct text start = text_trim_start(text);
    bool good;
    if (text_starts_with(start, "<")) {
        good = app_config_read(reading, text);
    } else if (text_starts_with(start, "{") || text_starts_with(start, "/*") ||
               (text_starts_with(start, "//") && text_contains(start, "{")) ||
               (text_take(&start, "[") && text_starts_with(text_trim_start(start), "{"))) {
        good = runtimeconfig_read(reading, text);
    } else {
        good = script_read(reading, text);
    }
    return good && (reading->settings.count <= MOST_SETTINGS ||
                    error_set(&reading->error, "Give the settings of one process.",
                              "%s has over %d settings", reading->file, MOST_SETTINGS));
}

static bool settings_equal(const setting_list *a, const setting_list *b)
{
    for (size_t index = 0; index < a->count && a->count == b->count; index++) {
        if (strcmp(a->items[index].name, b->items[index].name) != 0 ||
            strcmp(a->items[index].value, b->items[index].value) != 0) {
            return false;
        }
    }
    return a->count == b->count;
}

static void reading_free(struct reading *reading)
{
    settings_free(&reading->settings);
    notes_free(&reading->warnings);
}

bool settings_read(setting_list *settings, struct text content, const char *file,
                   note_list *warnings, struct error *error)
{
    char *text = text_decode(content);
    if (text == NULL) {
        return error_set(error, "Save it as UTF-8, or as UTF-16 with a byte-order mark.",
                         "%s isn't text", file);
    }
    struct reading written = {.file = file};
    struct reading meant = {.file = file};
    struct reading *reading = &written;
    bool good = text_read(&written, text_of(text));
    // In a comment, or in someone else's value, such characters do no harm.
    int line = text_straighten(text);
    if (line > 0) {
        bool is_mended = text_read(&meant, text_of(text));
        if (!good || (is_mended && !settings_equal(&written.settings, &meant.settings))) {
            reading = &meant;
            good = is_mended;
            notes_add(&meant.warnings,
                      "%s has typographic quotes, dashes or spaces, the first on line %d. They are "
                      "read here as meant, but the runtime itself would reject or misread them. "
                      "Retype them.",
                      file, line);
        }
    }
    if (good) {
        ARRAY_EACH (setting, reading->settings) {
            setting->file = file;
            ARRAY_PUSH(*settings, *setting);
        }
        reading->settings.count = 0;
        ARRAY_EACH (warning, reading->warnings) {
            notes_add(warnings, "%s", *warning);
        }
    } else {
        *error = reading->error;
    }
    reading_free(&written);
    reading_free(&meant);
    free(text);
    return good;
}

int settings_limit_line(struct text content)
{
    static const char *const signs[] = {
        "CPUQuota=",     "AllowedCPUs=", "CPUAffinity=", "taskset ",    "--physcpubind",
        "--cpunodebind", "/affinity ",   "--cpus",       "--cpu-quota", "limits:",
        "\"limits\"",    "cpus:",        "cpuset:",
    };
    char *text = text_decode(content);
    char *rest = text;
    int found = 0;
    for (int number = 1; rest != NULL && found == 0; number++) {
        struct text line = text_trim_start(text_of(strsep(&rest, "\n")));
        for (size_t index = 0; index < COUNT_OF(signs) && !text_starts_with(line, "#"); index++) {
            found = text_contains(line, signs[index]) ? number : found;
        }
    }
    free(text);
    return found;
}
