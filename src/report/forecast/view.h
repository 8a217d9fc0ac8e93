// What a report puts first, chosen once so that the terminal and the HTML agree.
#pragma once

#include "forecast/result.h"

struct view {
    const struct forecast *forecast;
    bool has_latency;                      // false without spans: sizes then show added delay
    bool estimates_today;                  // today's latency is replayed, not measured
    enum statistic statistic;              // the one that the advice turns on
    const struct candidate *advised;       // NULL when there is no advice
    const struct candidate *featured;      // the advised size, or else the largest; may be NULL
    const struct candidate *usage_pick;    // the usage rule's size; may be NULL
    ARRAY(const struct candidate *) sizes; // largest first
    ARRAY(size_t) endpoints;               // the binding one first, then the busiest
};

void view_init(struct view *view, const struct forecast *forecast);
void view_free(struct view *view);

// Whether the featured size can be held to the goals, on evidence that is fit for it.
bool view_can_judge(const struct view *view);

// Over a range it is the whole range's, not that of the busy windows which were replayed.
double view_mean_cores(const struct view *view);

// In place of an endpoint's index: all requests together.
#define VIEW_OVERALL SIZE_MAX

// An endpoint's latency at a size. Without spans, the overall figure is the added delay.
const struct latency *view_forecast(const struct view *view, const struct candidate *candidate,
                                    size_t endpoint);
const struct latency *view_measured(const struct view *view, size_t endpoint);

// The statistic of the endpoint's own goal: the view's if a goal uses it, or if it has no goal.
enum statistic view_statistic(const struct view *view, size_t endpoint);

// The tightest goal on this statistic of the endpoint, or NULL.
const struct goal_line *view_goal(const struct view *view, size_t endpoint,
                                  enum statistic statistic);
