// Each field ends in a space. A double is the number that its bits make, a text is "SIZE BYTES" or
// "-" for none, and a list starts with its count.
#include "range/fleet/verdict_text.h"

#include <inttypes.h>
#include <stddef.h>

#include "base/text.h"

static const size_t FIGURES[] = {
    offsetof(struct fleet_verdict, present_cores), offsetof(struct fleet_verdict, limit_cores),
    offsetof(struct fleet_verdict, request_cores), offsetof(struct fleet_verdict, saved_cores),
    offsetof(struct fleet_verdict, traffic),       offsetof(struct fleet_verdict, p99_today),
    offsetof(struct fleet_verdict, p99_then),      offsetof(struct fleet_verdict, p99_then_high),
};

static void write_string(FILE *out, const char *string)
{
    if (string == NULL) {
        fputs("- ", out);
    } else {
        fprintf(out, "%zu %s ", strlen(string), string);
    }
}

static void write_list(FILE *out, const note_list *notes)
{
    fprintf(out, "%zu ", notes->count);
    ARRAY_EACH (note, *notes) {
        write_string(out, *note);
    }
}

char *fleet_verdict_format(const struct fleet_verdict *verdict)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    fprintf(out, "%d %d %d ", verdict->is_advised, verdict->provisioning,
            verdict->confidence.level);
    for (size_t index = 0; index < COUNT_OF(FIGURES); index++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)verdict + FIGURES[index], sizeof bits);
        fprintf(out, "%" PRIu64 " ", bits);
    }
    write_string(out, verdict->reason);
    write_string(out, verdict->endpoint);
    write_list(out, &verdict->confidence.reasons);
    write_list(out, &verdict->warnings);
    return memory_stream_close(&stream);
}

static bool take_number(struct text *text, uint64_t limit, uint64_t *number)
{
    return text_take_number(text, limit, number) && text_take(text, " ");
}

static bool take_string(struct text *text, char **string)
{
    uint64_t size = 0;
    if (!take_number(text, INT32_MAX, &size) || size > text->size) {
        return false;
    }
    *string = memory_format("%.*s", (int)size, text->start);
    *text = text_after(*text, size);
    return text_take(text, " ");
}

static bool take_list(struct text *text, note_list *notes)
{
    uint64_t count = 0;
    bool good = take_number(text, UINT64_MAX, &count);
    while (good && notes->count < count) {
        ARRAY_PUSH(*notes, NULL);
        good = take_string(text, &ARRAY_LAST(*notes));
    }
    return good;
}

bool fleet_verdict_parse(struct fleet_verdict *verdict, const char *string)
{
    struct text text = text_of(string);
    uint64_t is_advised = 0;
    uint64_t provisioning = 0;
    uint64_t level = 0;
    bool good = take_number(&text, true, &is_advised) &&
                take_number(&text, PROVISIONING_OVER, &provisioning) &&
                take_number(&text, CONFIDENCE_HIGH, &level);
    struct fleet_verdict found = {.is_advised = is_advised,
                                  .provisioning = (enum provisioning)provisioning,
                                  .confidence.level = (enum confidence_level)level};
    for (size_t index = 0; good && index < COUNT_OF(FIGURES); index++) {
        uint64_t bits = 0;
        good = take_number(&text, UINT64_MAX, &bits);
        memcpy((char *)&found + FIGURES[index], &bits, sizeof bits);
    }
    good = good && (text_take(&text, "- ") || take_string(&text, &found.reason)) &&
           (text_take(&text, "- ") || take_string(&text, &found.endpoint)) &&
           take_list(&text, &found.confidence.reasons) && take_list(&text, &found.warnings) &&
           text.size == 0 && (!found.is_advised || found.endpoint != NULL);
    if (good) {
        *verdict = found;
    } else {
        fleet_verdict_free(&found);
    }
    return good;
}
