#include "range/forecast/facts.h"

#include "forecast/options.h"

#define MOST_LIFT 2.0 // past this, copies of requests are a guess at the peak and no forecast
#define WHOLE 0.9     // of the time watched
#define START_UP (2 * MINUTE)
#define SETTLED (10 * MINUTE)

static void name_windows(struct range_facts *facts, const struct window_reader *reader,
                         const struct window_choice *choice)
{
    bool knows_size = cpu_size_cores(facts->usage.size) > 0;
    ARRAY_EACH (index, choice->windows) {
        const struct timeline_window *window = &reader->windows.items[*index];
        struct named_window named =
            window_name(&reader->scope->series.items[window->series], window->interval,
                        (double)window->cpu / (double)window->length);
        named.throttled_share = window_throttled_share(window);
        ARRAY_PUSH(facts->windows, named);
        facts->replayed_seconds += (double)window->length / SECOND;
        facts->replayed_cores += (double)window->cpu / SECOND;
        facts->has_scheduler = window->has_scheduler;
        facts->is_old_version = window->is_old_version;
        facts->is_resized |= knows_size && cpu_sizes_differ(window->size, facts->usage.size);
    }
    facts->replayed_cores /= facts->replayed_seconds;
    facts->is_whole =
        facts->replayed_seconds >= WHOLE * facts->usage.watched_seconds && choice->shortfall == 1;
}

static void meet_peak(struct range_facts *facts, double traffic)
{
    double needed = facts->shortfall;
    facts->lift = traffic > 0 ? CLAMP(traffic, 1, needed) : needed <= MOST_LIFT ? needed : 1;
    facts->misses_peak = facts->lift < needed;
    if (needed == 1) {
        return;
    }
    const struct named_window *peak = &facts->usage.peak;
    char *miss = memory_format(
        "The timelines miss the peak: at %.16sZ, %.100s used %.3g cores, about %.0f%% more than in "
        "the windows that can be replayed.",
        units_format_time(peak->interval.start).text, peak->instance, peak->cores,
        100 * (needed - 1));
    if (traffic > needed) {
        notes_add(&facts->warnings,
                  "%s So --traffic %g is only %.2f times the peak's, and the figures for today are "
                  "estimates too.",
                  miss, traffic, traffic / needed);
    } else if (!facts->misses_peak) {
        notes_add(&facts->warnings,
                  "%s Their requests are raised to meet it, as with --traffic %g, so the figures "
                  "for today are estimates too.",
                  miss, needed);
    } else if (needed <= FORECAST_MOST_TRAFFIC) {
        facts->refusal = memory_format("%s --traffic %g would cover it. Better, have the agent "
                                       "record the peak, with spans.",
                                       miss, needed);
    } else {
        facts->refusal = memory_format("%s Have the agent record the peak, with spans.", miss);
    }
    if (facts->refusal != NULL) {
        notes_add(&facts->warnings, "%s", facts->refusal);
    }
    free(miss);
}

static void warn_of_changes(struct range_facts *facts, const struct survey *survey)
{
    note_list *warnings = &facts->warnings;
    if (facts->is_old_version) {
        notes_add(warnings,
                  "The windows are of version %.100s, which no longer runs, because the present "
                  "one has none near the peak. To size that one alone, select its version.",
                  facts->windows.items[0].version);
    }
    if (facts->is_young_version) {
        notes_add(warnings, "The present version has run for less than a day, so it may not have "
                            "met the daily peak, and may need more there than the one before it.");
    }
    if (facts->is_resized) {
        notes_add(warnings,
                  "The size changed: some windows were recorded at another than today's %g cores. "
                  "They are replayed at that, so the figures for today are estimates too.",
                  cpu_size_cores(facts->usage.size));
    }
    if (survey->sizes_differ) {
        notes_add(warnings,
                  "The instances differ in size, and the smallest, of %g cores, is taken as "
                  "today's. Use --select to size each kind apart.",
                  cpu_size_cores(facts->usage.size));
    }
    struct interval life = survey->lives[survey->peak_series];
    if (facts->usage.peak.interval.start - life.start < START_UP &&
        life.end - life.start > SETTLED && life.start - facts->usage.seen.start > SETTLED) {
        notes_add(warnings,
                  "The peak came just after %.100s was first seen, so it may be a start-up's. "
                  "If that needn't meet the goal, leave it out with --from or --select.",
                  facts->usage.peak.instance);
    }
}

void range_facts_describe(struct range_facts *facts, const struct window_reader *reader,
                          const struct window_choice *choice, double traffic)
{
    facts->shortfall = choice->shortfall;
    facts->is_young_version = reader->is_young_version;
    name_windows(facts, reader, choice);
    meet_peak(facts, traffic);
    warn_of_changes(facts, reader->survey);
    struct interval leader = facts->windows.items[0].interval;
    if (leader.end - leader.start > LONGEST_UNCUT) {
        notes_add(&facts->warnings,
                  "The leading window is one upload of %.0f minutes, whose calm times are pooled "
                  "with its peak. Narrow it to the busiest minutes with --from and --to.",
                  (double)(leader.end - leader.start) / MINUTE);
    }
}

void range_facts_clear(struct range_facts *facts)
{
    ARRAY_EACH (window, facts->windows) {
        named_window_free(window);
    }
    ARRAY_FREE(facts->windows);
    free(facts->refusal);
    notes_free(&facts->warnings);
    *facts = (struct range_facts){
        .service = facts->service, .select = facts->select, .usage = facts->usage};
}
