#include "range/forecast/replicas.h"

#include <math.h>

#include "forecast/observe/curve.h"

#define LONGEST_SILENCE (2 * MINUTE) // of an instance that is alive, as between two scrapes
#define LASTING_SECONDS 600          // a number of replicas that lasts less is a rollout's

struct headcount {
    int most;
    double mean;
};

void replicas_add(struct replica_roll *roll, const char *instance, enum view view,
                  interval_list *alive)
{
    interval_list *all = &roll->unnamed;
    if (instance[0] != '\0') {
        uint32_t name = intern_add_text(&roll->names, instance);
        if (name == roll->named.count) {
            ARRAY_PUSH(roll->named, (struct replica_life){0});
        }
        roll->named.items[name].views |= view;
        all = &roll->named.items[name].alive;
    }
    intervals_merge(alive, LONGEST_SILENCE);
    intervals_append(all, alive);
    intervals_merge(all, LONGEST_SILENCE);
}

static double count_alive_seconds(const struct replica_roll *roll)
{
    interval_list alive = {0};
    intervals_append(&alive, &roll->unnamed);
    ARRAY_EACH (life, roll->named) {
        intervals_append(&alive, &life->alive);
    }
    intervals_merge(&alive, 0);
    double seconds = (double)intervals_length(&alive) / SECOND;
    ARRAY_FREE(alive);
    return seconds;
}

// A series without an instance label may be a second view of one that has it, so it counts only
// if none has.
static struct headcount count_heads(const struct replica_roll *roll, unsigned views,
                                    struct interval during)
{
    interval_list lives = {0};
    ARRAY_EACH (life, roll->named) {
        if (life->views & views) {
            intervals_append(&lives, &life->alive);
        }
    }
    struct curve alive = curve_from_intervals(roll->named.count > 0 ? &lives : &roll->unnamed);
    struct headcount heads = {.most = curve_peak(&alive)};
    double *seconds = NEW(double, (size_t)heads.most + 1);
    curve_tally(&alive, during.start, during.end, heads.most, seconds);
    double alive_seconds = 0;
    double sum = 0;
    for (int count = 1; count <= heads.most; count++) {
        alive_seconds += seconds[count];
        sum += count * seconds[count];
    }
    double lasting = MINIMUM(LASTING_SECONDS, alive_seconds / 10);
    for (; heads.most > 1 && seconds[heads.most] < lasting; heads.most--) {
        seconds[heads.most - 1] += seconds[heads.most];
    }
    // Recordings that were made side by side never start and end quite together.
    double mean = sum > 0 ? round(100 * sum / alive_seconds) / 100 : 0;
    heads.mean = mean >= 0.95 * heads.most ? heads.most : mean;
    free(seconds);
    curve_free(&alive);
    ARRAY_FREE(lives);
    return heads;
}

// Only instances that are seen in the same way are sure to be different ones.
void replicas_count(const struct replica_roll *roll, struct range_usage *usage)
{
    struct headcount all = count_heads(roll, VIEW_TIMELINES | VIEW_SUMS, usage->seen);
    struct headcount recorded = count_heads(roll, VIEW_TIMELINES, usage->seen);
    struct headcount summed = count_heads(roll, VIEW_SUMS, usage->seen);
    usage->instances = MAXIMUM(roll->named.count, 1);
    usage->alive_seconds = count_alive_seconds(roll);
    usage->replicas = MINIMUM(all.most, MAXIMUM(recorded.most, summed.most));
    usage->mean_replicas = MINIMUM(all.mean, MAXIMUM(recorded.mean, summed.mean));
    usage->may_have_more_replicas = usage->replicas < all.most;

    struct interval last_day = {MAXIMUM(usage->seen.end - DAY, usage->seen.start), usage->seen.end};
    int lately = count_heads(roll, VIEW_TIMELINES | VIEW_SUMS, last_day).most;
    usage->has_lost_replicas = lately < usage->replicas;
}

void replicas_free(struct replica_roll *roll)
{
    ARRAY_EACH (life, roll->named) {
        ARRAY_FREE(life->alive);
    }
    ARRAY_FREE(roll->named);
    ARRAY_FREE(roll->unnamed);
    intern_free(&roll->names);
}
