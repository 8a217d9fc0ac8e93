// Samples over a range. ClickHouse sums what the range holds whole. Uploads that it cuts, or whose
// times are wanted, come one by one.
#include "store/clickhouse/read/sums.h"

#define ATTEMPTS 3

struct samples_read {
    struct reading reading;
    const struct sample_request *request;
    struct pour pour;
    struct lexicon lexicon;
};

// How one cohort is read.
struct plan {
    struct samples_read *read;
    struct cover cover;
    struct summing summing;
    int64_t single_count; // by the census
    stub_list singles;
    stub_list latecomers;
};

static bool takes_rollup(struct samples_read *read, const struct hour_census *census)
{
    const struct sample_request *request = read->request;
    const struct headcount *rollup = &census->rollup;
    struct interval range = read->reading.read.range;
    bool lacks_labels = rollup->flags & ROW_LACKS_LABELS;
    if (census_lacks_detail(census)) {
        return interval_meets(range, rollup->extent) &&
               expiries_judge_sums(&read->reading.expiries, rollup->extent, lacks_labels, range,
                                   request) &&
               interval_has(range, rollup->interval.start);
    }
    return census_agrees(census) && interval_holds(range, rollup->extent) &&
           !request->keeps_times && !request_is_weighed(request) &&
           !(lacks_labels && request_needs_labels(request));
}

static void plan_hour(void *context, const struct hour_census *census)
{
    struct plan *plan = context;
    if (takes_rollup(plan->read, census)) {
        cover_add_rollup(&plan->cover, census);
        summing_expect(&plan->summing, census->member, &census->rollup, true);
        return;
    }
    bool is_needed = census->inside.uploads > 0 || census->cut > 0;
    cover_add_uploads(&plan->cover, census, is_needed);
    plan->single_count += census->cut;
    if (plan->read->request->keeps_times) {
        plan->single_count += census->inside.uploads;
    } else {
        summing_expect(&plan->summing, census->member, &census->inside, false);
    }
}

static bool list_singles(struct plan *plan)
{
    struct reading *reading = &plan->read->reading;
    sql_text test = {0};
    hour_set_write(&test, &plan->cover.raw);
    sql_add(&test, " AND %s%s", condition_meets(reading->read.range).text,
            plan->summing.weight_test);
    if (!plan->read->request->keeps_times) {
        sql_add(&test, " AND NOT %s", condition_inside(reading->read.range).text);
    }
    return stubs_list(reading, &test, &plan->singles) &&
           ((int64_t)plan->singles.count >= plan->single_count ||
            request_is_weighed(plan->read->request) || reading_refuse_change(reading));
}

// The sums come last, as they prove that the rollups haven't changed since they were counted.
static bool plan_make(struct plan *plan)
{
    struct reading *reading = &plan->read->reading;
    return census_count_range(reading, &plan->summing.cohort->members, plan_hour, plan) &&
           cover_list_latecomers(&plan->cover, reading, &plan->latecomers) &&
           (plan->single_count == 0 || list_singles(plan)) &&
           summing_fetch(&plan->summing, &plan->cover);
}

static void plan_free(struct plan *plan)
{
    cover_free(&plan->cover);
    summing_free(&plan->summing);
    ARRAY_FREE(plan->singles);
    ARRAY_FREE(plan->latecomers);
}

static bool pour_page(void *context, struct page page)
{
    struct samples_read *read = context;
    bool success = lexicon_fetch_page(&read->lexicon, page);
    for (size_t index = 0; success && index < page.count; index++) {
        struct spelled_upload spelled;
        struct portion portion = spelled_upload_open(&spelled, &read->lexicon, &page.items[index]);
        read->pour.lineage = page.items[index].member->lineage;
        read->pour.strand = page.items[index].member->strand;
        success = pour_source(&read->pour, &portion, 1, read->reading.error);
    }
    return success;
}

static char *format_weight_test(const struct sample_request *request, const struct cohort *cohort)
{
    if (!request_is_weighed(request)) {
        return memory_format("%s", "");
    }
    return memory_format(
        " AND toFloat64(totals[%zu]) * %" PRId64 " / %s >= %.17g", cohort->type + 1, cohort->factor,
        value_type_is_snapshot(request->type) ? "1" : "if(span_length > 0, span_length / 1e9, 1.)",
        request->least_rate * (1 - RATE_TOLERANCE));
}

static bool pour_cohort(void *context, const struct cohort *cohort)
{
    struct samples_read *read = context;
    struct reading *reading = &read->reading;
    char *weight_test = format_weight_test(read->request, cohort);
    struct plan plan = {0};
    bool success = false;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        plan_free(&plan);
        plan = (struct plan){
            read, .summing = {reading, cohort, read->request, .weight_test = weight_test}};
        success = plan_make(&plan);
        if (success || reading->error->kind != ERROR_BUSY) {
            break;
        }
    }
    read->pour.type = cohort->type;
    struct page_walk walk = {.wants_samples = true,
                             .wants_times = true,
                             .cuts_samples = true,
                             .take = pour_page,
                             .context = read};
    success = success && summing_pour(&plan.summing, &read->lexicon, &read->pour) &&
              pages_walk(reading, &plan.singles, &walk) &&
              pages_walk(reading, &plan.latecomers, &walk);
    plan_free(&plan);
    free(weight_test);
    return success;
}

bool clickhouse_stream_samples(struct store *store, const struct store_read *read,
                               const struct sample_request *request, struct dictionary *dictionary,
                               const struct sample_sink *sink, struct error *error)
{
    key_list keys = request_list_keys(request, dictionary);
    struct samples_read samples = {
        .request = request,
        .pour = {.dictionary = dictionary,
                 .sink = sink,
                 .keeps_times = request->keeps_times,
                 .range = interval_storable(read->range)},
        .lexicon = {.reading = &samples.reading,
                    .dictionary = dictionary,
                    .kept_keys = request->keeps_times || request->keeps_labels ? NULL : &keys},
    };
    bool success = reading_begin(&samples.reading, store, read, error) &&
                   cohorts_visit(&samples.reading, request->type, pour_cohort, &samples);
    lexicon_free(&samples.lexicon);
    ARRAY_FREE(keys);
    return reading_end(&samples.reading, success);
}
