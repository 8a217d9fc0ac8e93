#include "formats/corecast/ticks.h"

// These are part of the format.
#define TIMER_LIMIT 128
#define JITTER_LIMIT 32768 // a time that is this far off a tick is taken for a new timer's
#define SMOOTHING 8        // a phase moves by this share of each jitter
// A row's mark is its timer times this, plus the ticks passed over. Where those don't fit, it has
// LONG_WAIT, and they are listed apart. The two depend on each other, and so share a byte.
#define WAITS 8
#define LONG_WAIT (WAITS - 1)

// What the writer and the reader both know before a row. Sums of times wrap.
struct timers {
    int64_t period;
    uint64_t before;
    size_t count;
    int64_t phases[TIMER_LIMIT]; // from the last one used, each less than the period
};

bool ticks_suit(uint64_t period)
{
    return period > UINT64_C(2) * JITTER_LIMIT && period <= UINT64_C(1) << 60;
}

static int64_t phase_of(const struct timers *timers, uint64_t time)
{
    return (int64_t)(time % (uint64_t)timers->period);
}

// For what is less than a period out of range.
static int64_t wrap(const struct timers *timers, int64_t phase)
{
    phase += phase < 0 ? timers->period : 0;
    return phase >= timers->period ? phase - timers->period : phase;
}

// The timer's first tick after that of the row before.
static uint64_t next_tick(const struct timers *timers, size_t timer)
{
    uint64_t earliest = timers->before + JITTER_LIMIT;
    return earliest + (uint64_t)wrap(timers, timers->phases[timer] - phase_of(timers, earliest));
}

static void note_time(struct timers *timers, size_t timer, uint64_t time, int64_t jitter)
{
    int64_t phase = 0;
    if (jitter > -JITTER_LIMIT && jitter < JITTER_LIMIT) {
        phase = wrap(timers, timers->phases[timer] + jitter / SMOOTHING);
    } else {
        phase = phase_of(timers, time);
        timers->count += timers->count < TIMER_LIMIT;
        timer = timers->count - 1;
    }
    memmove(timers->phases + 1, timers->phases, timer * sizeof phase);
    timers->phases[0] = phase;
    timers->before = time;
}

// The first that fits, or else the nearest.
static size_t find_timer(const struct timers *timers, uint64_t time, int64_t *jitter)
{
    int64_t half = timers->period / 2;
    int64_t shifted = wrap(timers, phase_of(timers, time) + half);
    size_t found = 0;
    *jitter = INT64_MAX;
    for (size_t timer = 0; timer < timers->count && llabs(*jitter) >= JITTER_LIMIT; timer++) {
        int64_t off = wrap(timers, shifted - timers->phases[timer]) - half;
        if (llabs(off) < llabs(*jitter)) {
            *jitter = off;
            found = timer;
        }
    }
    return found;
}

void ticks_write(struct body *body, uint64_t period, uint64_t *times, size_t rows)
{
    struct timers timers = {.period = (int64_t)period, .count = 1};
    uint64_t *marks = NEW(uint64_t, rows);
    ARRAY(uint64_t) long_waits = {0};
    for (size_t row = 0; row < rows; row++) {
        int64_t jitter = 0;
        size_t timer = find_timer(&timers, times[row], &jitter);
        uint64_t wait = times[row] - next_tick(&timers, timer);
        uint64_t ticks = (uint64_t)((int64_t)(wait - (uint64_t)jitter) / timers.period);
        uint64_t rest = wait - ticks * period; // the jitter, unless a sum has wrapped
        note_time(&timers, timer, times[row], (int64_t)rest);
        marks[row] = timer * WAITS + MINIMUM(ticks, LONG_WAIT);
        if (ticks >= LONG_WAIT) {
            ARRAY_PUSH(long_waits, zigzag(ticks));
        }
        times[row] = zigzag(rest);
    }
    bytes_append_varint(&body->bytes, period);
    planes_write(body, marks, rows);
    planes_write(body, long_waits.items, long_waits.count);
    planes_write(body, times, rows);
    ARRAY_FREE(long_waits);
    free(marks);
}

void ticks_read(struct cursor *cursor, uint64_t *times, size_t rows)
{
    uint64_t period = cursor_read_varint(cursor);
    struct timers timers = {.period = (int64_t)period, .count = 1};
    uint64_t *marks = NEW(uint64_t, rows);
    planes_read(cursor, marks, rows);
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        count += marks[row] % WAITS == LONG_WAIT;
    }
    uint64_t *long_waits = NEW(uint64_t, count);
    planes_read(cursor, long_waits, count);
    planes_read(cursor, times, rows);
    for (size_t row = 0, next = 0; row < rows; row++) {
        uint64_t timer = marks[row] / WAITS;
        if (!ticks_suit(period) || timer >= timers.count) {
            cursor_fail(cursor);
            break;
        }
        uint64_t ticks = marks[row] % WAITS;
        ticks = ticks == LONG_WAIT ? unzigzag(long_waits[next++]) : ticks;
        uint64_t jitter = unzigzag(times[row]);
        times[row] = next_tick(&timers, timer) + ticks * period + jitter;
        note_time(&timers, timer, times[row], (int64_t)jitter);
    }
    free(long_waits);
    free(marks);
}
