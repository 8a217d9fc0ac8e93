#include "formats/requests/columns.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/units.h"

#define LONGEST_NAME 48

// Each list has its best name first, and a space on both sides of each.
static const char *const NAMES[FIELD_COUNT] = {
    [FIELD_ENDPOINT] = " route httproute endpoint endpointname label requesturi path urlpath "
                       "requestpath httppath httptarget xenvoyoriginpath uri url requesturl "
                       "httpurl request requestline operation operationname spanname requestname "
                       "transaction name resource ",
    [FIELD_METHOD] = " method httpmethod requestmethod httprequestmethod verb ",
    [FIELD_START] = " start starttime started startedat starttimestamp startts begin begintime "
                    "requeststart arrival arrivaltime ",
    [FIELD_END] = " msec end endtime ended endedat endtimestamp endts finish finishtime finished "
                  "finishedat completedat stop stoptime requestend ",
    [FIELD_TIME] = " timestamp ts datetime time timeiso8601 timelocal ",
    [FIELD_DATE] = " date startdate day ",
    [FIELD_DURATION] = " requesttime rt duration requestduration elapsed elapsedtime latency "
                       "responsetime timetaken took dur upstreamresponsetime ",
    [FIELD_SERVICE] = " servicename service proxyupstreamname ",
    [FIELD_INSTANCE] = " serviceinstanceid upstreamhost upstreamaddr instance pod replica ",
    [FIELD_HOST] = " hostname ",
    [FIELD_PID] = " processpid pid ",
    [FIELD_THREAD] = " threadid tid ",
    [FIELD_KIND] = " spankind kind ",
    [FIELD_TIMED_BY] = " timedby ",
    [FIELD_CLUSTER] = " upstreamcluster ",
};

static const struct {
    const char *names;
    int64_t unit;
} UNITS[] = {
    {" ns nsec nano nanos nanosecond nanoseconds ", 1},
    {" us usec micro micros microsecond microseconds ", MICROSECOND},
    {" ms msec msecs milli millis millisecond milliseconds ", MILLISECOND},
    {" s sec secs second seconds ", SECOND},
    {" min minutes ", MINUTE},
};

// Empty if it is too long for any known name.
static struct text simplify(struct text name, char simple[LONGEST_NAME])
{
    size_t size = 0;
    while (name.size > 0 && size < LONGEST_NAME) {
        // The micro sign and the Greek letter, then the micro sign as Windows-1252 has it.
        if (text_take(&name, "\xc2\xb5") || text_take(&name, "\xce\xbc") ||
            text_take(&name, "\xb5")) {
            simple[size++] = 'u';
            continue;
        }
        if (isalnum((unsigned char)name.start[0])) {
            simple[size++] = (char)tolower((unsigned char)name.start[0]);
        }
        name = text_after(name, 1);
    }
    return (struct text){simple, name.size == 0 ? size : 0};
}

// Higher for a word that comes earlier in the list, and 0 for one that isn't in it.
static int rank_in(const char *list, struct text word)
{
    char spaced[LONGEST_NAME + 3] = " ";
    *(char *)mempcpy(spaced + 1, word.start, word.size) = ' ';
    const char *found = strstr(list, spaced);
    return found == NULL ? 0 : (int)strlen(found);
}

static int64_t find_unit(struct text word)
{
    for (size_t index = 0; index < COUNT_OF(UNITS); index++) {
        if (rank_in(UNITS[index].names, word) > 0) {
            return UNITS[index].unit;
        }
    }
    return 0;
}

bool column_is_named(struct text name, const char *simple)
{
    char buffer[LONGEST_NAME];
    return text_equals(simplify(name, buffer), simple);
}

int64_t column_unit(struct text name)
{
    char simple[LONGEST_NAME];
    return find_unit(simplify(name, simple));
}

// What may follow the name of a time: "unix_nano", "in ms" or "(UTC)".
static bool read_ending(struct text ending, struct column *column)
{
    if (column->field < FIELD_START || column->field > FIELD_DURATION) {
        return ending.size == 0;
    }
    if (!text_take(&ending, "unix") && !text_take(&ending, "epoch") && !text_take(&ending, "iso")) {
        text_take(&ending, "in");
    }
    column->is_utc = text_equals(ending, "utc") || text_equals(ending, "gmt");
    column->unit = find_unit(ending);
    return ending.size == 0 || column->is_utc || column->unit != 0;
}

struct column column_from_name(struct text name)
{
    char buffer[LONGEST_NAME];
    struct text simple = simplify(name, buffer);
    for (size_t size = simple.size; size > 0; size--) {
        struct text stem = text_first(simple, size);
        for (enum field field = FIELD_ENDPOINT; field < FIELD_COUNT; field++) {
            struct column column = {.field = field, .rank = rank_in(NAMES[field], stem)};
            if (column.rank > 0 && read_ending(text_after(simple, size), &column)) {
                return column;
            }
        }
    }
    return (struct column){.field = FIELD_NONE};
}
