#include "record/kernel/clocks.h"

#include <errno.h>
#include <time.h>

#include "base/calendar.h"
#include "base/units.h"
#include "host/pseudo_file.h"

#define TIE_ATTEMPTS 5

static int64_t namespace_offset_read(void)
{
    char *content = pseudo_file_read("/proc/self/timens_offsets");
    struct text line = content != NULL ? pseudo_file_field(content, "monotonic") : (struct text){0};
    int64_t offset = 0;
    if (line.size > 0) {
        char *rest = NULL;
        offset = strtoll(line.start, &rest, 10) * SECOND;
        offset += strtoll(rest, NULL, 10);
    }
    free(content);
    return offset;
}

void clocks_tie(struct clocks *clocks)
{
    clocks->namespace_offset = namespace_offset_read();

    // An interrupt between the readings would skew the tie, so the quickest attempt counts.
    int64_t quickest = INT64_MAX;
    for (int attempt = 0; attempt < TIE_ATTEMPTS; attempt++) {
        int64_t before = clocks_now(clocks);
        int64_t wall = calendar_now();
        int64_t taken = clocks_now(clocks) - before;
        if (taken < quickest) {
            quickest = taken;
            clocks->epoch_offset = wall - (before + taken / 2);
        }
    }
}

int64_t clocks_now(const struct clocks *clocks)
{
    return calendar_monotonic() - clocks->namespace_offset;
}

void clocks_sleep(int64_t duration)
{
    struct timespec left = {duration / SECOND, duration % SECOND};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}
