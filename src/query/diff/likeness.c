#include "query/diff/likeness.h"

#define EVENT_REMEDY "Record the same event on both sides, or choose one with --where event=NAME."

// perf writes an event as "cycles:ppu": a name, and letters that say how and where it counted.
struct event {
    struct text name;
    bool in_user;
    bool in_kernel;
};

static struct event event_parse(const char *text)
{
    struct event event = {text_of(text), true, true};
    const char *letters = strrchr(text, ':');
    if (letters != NULL && letters[1 + strspn(letters + 1, "ukhpPGHSDIWeb")] == '\0') {
        event.name.size = (size_t)(letters - text);
        event.in_user = strchr(letters, 'u') != NULL || strchr(letters, 'k') == NULL;
        event.in_kernel = strchr(letters, 'k') != NULL || strchr(letters, 'u') == NULL;
    }
    if (text_equals(event.name, "task-clock")) {
        event.name = text_of("cpu-clock");
    } else if (text_equals(event.name, "cpu-cycles")) {
        event.name = text_of("cycles");
    }
    return event;
}

static bool check_events(const char *one, const char *other, note_list *warnings,
                         struct error *error)
{
    struct event a = event_parse(one);
    struct event b = event_parse(other);
    bool overlap = (a.in_user && b.in_user) || (a.in_kernel && b.in_kernel);
    if (!overlap || !text_same(a.name, b.name)) {
        return error_set(error, EVENT_REMEDY, "samples of %s can't be compared with samples of %s",
                         one, other);
    }
    if (a.in_user != b.in_user || a.in_kernel != b.in_kernel) {
        notes_add(warnings,
                  "The events %s and %s don't cover the same code, so what only one of them sees "
                  "shows as a change.",
                  one, other);
    }
    return true;
}

// A profile that names no event, but knows its samples' time, was sampled by a clock.
static bool check_against_time(const char *event, struct error *error)
{
    struct text name = event_parse(event).name;
    return text_contains(name, "clock") || text_contains(name, "cycles") ||
           error_set(error, EVENT_REMEDY, "samples of %s can't be compared with samples of time",
                     event);
}

struct likeness {
    const struct stack_sums *first;
    const char *unit;
    const struct stack_sums *with_event;
    bool has_plain_time;
};

static bool likeness_add(struct likeness *likeness, const struct stack_sums *sums,
                         note_list *warnings, struct error *error)
{
    if (likeness->first == NULL) {
        likeness->first = sums;
        likeness->unit = sums->unit;
    }
    if (strcmp(likeness->first->type, sums->type) != 0) {
        return error_set(error, "Give --type one that both sides have.",
                         "'%s' can't be compared with '%s'", likeness->first->type, sums->type);
    }
    int64_t ours = 1;
    int64_t theirs = 1;
    if (!units_relate(likeness->unit, sums->unit, &ours, &theirs)) {
        return error_set(error, "Compare profiles of one kind, or give another --type.",
                         "'%s' is in %s in one profile, and in %s in another", sums->type,
                         likeness->unit, sums->unit);
    }
    likeness->unit = ours > 1 ? sums->unit : likeness->unit;
    if (sums->event == NULL) {
        likeness->has_plain_time |= sums->duration > 0;
        return true;
    }
    likeness->with_event = likeness->with_event != NULL ? likeness->with_event : sums;
    return check_events(likeness->with_event->event, sums->event, warnings, error);
}

bool diff_check_likeness(const struct diff_input inputs[DIFF_SIDES], const char **type,
                         const char **unit, note_list *warnings, struct error *error)
{
    struct likeness likeness = {0};
    const struct stack_sums *named = inputs[DIFF_BASE].profiles;
    for (int side = 0; side < DIFF_SIDES; side++) {
        for (size_t index = 0; index < inputs[side].count; index++) {
            const struct stack_sums *sums = &inputs[side].profiles[index];
            named = named->unit[0] == '\0' ? sums : named;
            if (sums->stacks.count > 0 && !likeness_add(&likeness, sums, warnings, error)) {
                return false;
            }
        }
    }
    *type = likeness.first != NULL ? likeness.first->type : named->type;
    *unit = likeness.first != NULL ? likeness.unit : named->unit;
    const struct stack_sums *with_event = likeness.with_event;
    return with_event == NULL || with_event->duration > 0 || !likeness.has_plain_time ||
           check_against_time(with_event->event, error);
}
