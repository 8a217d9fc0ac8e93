// Takes profiles from Go services' /debug/pprof, on threads of its own.
#pragma once

#include "store/store.h"

#define SCRAPE_TARGET_LIMIT 256

struct scrape_target {
    label_set labels;
    const char *url; // "/debug/pprof/..." is added to it
};
typedef ARRAY(struct scrape_target) scrape_target_list;

// Adds "shop=http://10.0.0.7:6060" or "shop{zone=a}=http://...". The text must outlive the list.
bool scrape_targets_add(scrape_target_list *targets, const char *text, struct error *error);
void scrape_targets_free(scrape_target_list *targets);

struct scrape_options {
    const scrape_target_list *targets; // must outlive the scraper
    int64_t interval;                  // whole seconds
    struct store *store;
    size_t body_limit;
    // Told when a target fails, and when it works again. Called from any thread.
    void (*log)(const char *line);
};

struct scraper;

// NULL on failure. A target that is away is no failure.
struct scraper *scraper_start(const struct scrape_options *options, struct error *error);

// Takes about a second at most, and drops the profiles that are under way. Accepts NULL.
void scraper_stop(struct scraper *scraper);
