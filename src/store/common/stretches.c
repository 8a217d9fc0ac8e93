#include "store/common/stretches.h"

static void add_saturating(int64_t *sum, int64_t added)
{
    *sum += MINIMUM(MAXIMUM(added, 0), INT64_MAX - *sum);
}

static void describe_timeline(const struct timeline *timeline, int64_t *numbers)
{
    // Forks and exits are recorded beside samples too.
    ARRAY_EACH (event, timeline->events) {
        numbers[STRETCH_HAS_SCHEDULER] |= event->kind == EVENT_SWITCH_IN;
    }
    numbers[STRETCH_CPUS] = timeline->cpus;
    ARRAY_EACH (sample, timeline->samples) {
        add_saturating(&numbers[STRETCH_CPU], sample->period);
    }
    ARRAY_EACH (reading, timeline->readings) {
        const struct cpu_reading *before = reading - (reading > timeline->readings.items);
        numbers[STRETCH_QUOTA] = reading->quota;
        numbers[STRETCH_PERIOD] = reading->period;
        add_saturating(&numbers[STRETCH_PERIODS], reading->periods - before->periods);
        add_saturating(&numbers[STRETCH_THROTTLED_PERIODS],
                       reading->throttled_periods - before->throttled_periods);
    }
}

bool stretch_describe(const struct upload *upload, int64_t *numbers)
{
    if (upload->timeline != NULL) {
        describe_timeline(upload->timeline, numbers);
    } else if (upload->samples != NULL) {
        numbers[STRETCH_CPUS] = upload->samples->facts.cpus;
        ARRAY_EACH (row, upload->samples->rows) {
            add_saturating(&numbers[STRETCH_CPU], row->timed && row->on_cpu ? row->duration : 0);
        }
    }
    return upload->timeline != NULL || numbers[STRETCH_CPU] > 0;
}

struct stretch stretch_of(uint64_t series, struct interval interval, const int64_t *numbers)
{
    return (struct stretch){
        .series = series,
        .interval = interval,
        .has_scheduler = numbers[STRETCH_HAS_SCHEDULER],
        .cpu = numbers[STRETCH_CPU],
        .cpus = (int)numbers[STRETCH_CPUS],
        .quota = numbers[STRETCH_QUOTA],
        .period = numbers[STRETCH_PERIOD],
        .periods = numbers[STRETCH_PERIODS],
        .throttled_periods = numbers[STRETCH_THROTTLED_PERIODS],
    };
}

static int compare_stretches(const void *left, const void *right)
{
    const struct stretch *a = left;
    const struct stretch *b = right;
    return a->interval.start != b->interval.start ? ORDER(a->interval.start, b->interval.start)
                                                  : ORDER(a->series, b->series);
}

void stretches_sort(stretch_list *list)
{
    ARRAY_SORT(*list, compare_stretches);
}
