#include "options/forecast_flags.h"

#include <math.h>
#include <string.h>

#include "base/calendar.h"
#include "report/forecast/names.h"

#define DEFAULT_RANGE (7 * DAY)
#define LEAST_WINDOW (10 * MILLISECOND)
#define LEAST_TRAFFIC 0.01
#define MOST_CPUS 1024
#define MOST_REPLICAS 10000
#define MOST_CALLERS 100000
#define MOST_PRICE 1000000
#define MOST_TARGET_PERCENT 10000

#define QUOTE(text) #text
#define TEXT_OF(number) QUOTE(number)

static struct forecast_question *question_of(void *target)
{
    return &((struct forecast_flags *)target)->question;
}

static struct forecast_options *options_of(void *target)
{
    return &question_of(target)->options;
}

static bool read_candidate(void *target, const char *value)
{
    struct forecast_options *options = options_of(target);
    double cores = 0;
    if (!flag_parse_cores(value, &cores)) {
        return false;
    }
    ARRAY_EACH (earlier, options->cores) {
        if (*earlier == cores) {
            return true;
        }
    }
    ARRAY_PUSH(options->cores, cores);
    return options->cores.count <= FORECAST_MOST_CANDIDATES;
}

static bool read_cores(void *target, const char *value)
{
    return flag_parse_list(value, read_candidate, target);
}

static bool read_pid(void *target, const char *value)
{
    int pid = 0;
    if (!flag_parse_int(value, INT32_MAX, &pid)) {
        return false;
    }
    ARRAY_PUSH(question_of(target)->pids, pid);
    return true;
}

static bool read_pids(void *target, const char *value)
{
    return flag_parse_list(value, read_pid, target);
}

// Parsed later, by goals_parse(), which can say more about what is wrong.
static bool read_goal(void *target, const char *value)
{
    ARRAY_PUSH(options_of(target)->goals, (struct goal){.text = value});
    return true;
}

static bool read_limit_kind(void *target, const char *value)
{
    for (int kind = LIMIT_QUOTA; kind <= LIMIT_CPUSET; kind++) {
        if (strcmp(value, limit_kind_name(kind)) == 0) {
            options_of(target)->limit_kind = kind;
            return true;
        }
    }
    return false;
}

static bool read_aggregate(void *target, const char *value)
{
    for (int aggregate = AGGREGATE_SUM; aggregate <= AGGREGATE_MEDIAN; aggregate++) {
        if (strcmp(value, aggregate_name(aggregate)) == 0) {
            options_of(target)->aggregate = aggregate;
            return true;
        }
    }
    return false;
}

static bool read_callers(void *target, const char *value)
{
    options_of(target)->callers = 0;
    return strcmp(value, "open") == 0 ||
           flag_parse_int(value, MOST_CALLERS, &options_of(target)->callers);
}

FLAG_VALUE(read_window, struct forecast_flags, question.options.window, flag_parse_duration,
           LEAST_WINDOW, INT64_MAX)
FLAG_VALUE(read_recorded_quota, struct forecast_flags, question.options.recorded_quota,
           flag_parse_cores)
FLAG_VALUE(read_recorded_cpus, struct forecast_flags, question.cpus, flag_parse_int, MOST_CPUS)
FLAG_VALUE(read_request, struct forecast_flags, question.options.request_cores, flag_parse_cores)
FLAG_VALUE(read_traffic, struct forecast_flags, question.options.traffic, flag_parse_number,
           LEAST_TRAFFIC, FORECAST_MOST_TRAFFIC)
FLAG_VALUE(read_replicas, struct forecast_flags, question.options.replicas, flag_parse_int,
           MOST_REPLICAS)
FLAG_VALUE(read_price, struct forecast_flags, question.options.price, flag_parse_number, 0,
           MOST_PRICE)
FLAG_VALUE(read_autoscaler_target, struct forecast_flags, question.options.autoscaler_target,
           flag_parse_percent, 1, MOST_TARGET_PERCENT)
FLAG_SWITCH(read_restart, struct forecast_flags, question.options.restart)
FLAG_TEXT(read_service, struct forecast_flags, question.options.service)
FLAG_TEXT(read_select, struct forecast_flags, select)

static bool read_from(void *target, const char *value)
{
    ((struct forecast_flags *)target)->has_from = true;
    return flag_parse_moment(value, &question_of(target)->range.start);
}

static bool read_to(void *target, const char *value)
{
    ((struct forecast_flags *)target)->has_to = true;
    return flag_parse_moment(value, &question_of(target)->range.end);
}

// Each command takes the rows up to its count, so the most widely taken come first.
static const struct flag rows[] = {
    {"select", 0, WANTS_SELECTOR, read_select},
    {"from", 0, WANTS_MOMENT, read_from},
    {"to", 0, WANTS_MOMENT, read_to},
    {"limit-kind", 0, "quota or cpuset", read_limit_kind},
    {"goal", 0, "a goal, such as 'p99<+10%' or 'GET /orders:p95<250ms'", read_goal},
    {"restart", 0, NULL, read_restart},
    {"price", 0, "the price of a core for an hour, as a plain number such as 0.04", read_price},
    {"service", 0, "the service.name of the spans to use", read_service},
    {"pid", 'p', "process ids, such as 4312 or 4312,4313", read_pids},
    {"recorded-quota", 0, WANTS_CORES, read_recorded_quota},
    {"recorded-cpus", 0, "a whole number from 1 to " TEXT_OF(MOST_CPUS), read_recorded_cpus},
    {"cores", 0,
     "up to " TEXT_OF(FORECAST_MOST_CANDIDATES) " sizes from 0.01 to 1024 cores, such as 2,1,500m",
     read_cores},
    {"traffic", 0, "a factor from " TEXT_OF(LEAST_TRAFFIC) " to " TEXT_OF(FORECAST_MOST_TRAFFIC),
     read_traffic},
    {"replicas", 0, "a whole number from 1 to " TEXT_OF(MOST_REPLICAS), read_replicas},
    {"callers", 0, "'open', or a whole number from 1 to " TEXT_OF(MOST_CALLERS), read_callers},
    {"request", 0, WANTS_CORES, read_request},
    {"autoscaler-target", 0, "a percentage from 1 to " TEXT_OF(MOST_TARGET_PERCENT) ", such as 70",
     read_autoscaler_target},
    {"window", 0, "a duration from 10ms, such as 30s or 5m", read_window},
    {"aggregate", 0, "sum, mean or median", read_aggregate},
};

struct flag_group forecast_flags_group(enum forecast_flag_set set, struct forecast_flags *flags)
{
    static const size_t counts[] = {
        [FLAGS_OF_RANGE] = 3, [FLAGS_OF_FLEET] = 7, [FLAGS_OF_FORECAST] = COUNT_OF(rows)};
    return (struct flag_group){rows, counts[set], flags};
}

static bool goals_parse(struct forecast_options *options, struct error *error)
{
    ARRAY_EACH (goal, options->goals) {
        if (!goal_parse(goal->text, goal, error)) {
            return false;
        }
    }
    return true;
}

static bool cores_check(const struct forecast_options *options, struct error *error)
{
    ARRAY_EACH (cores, options->cores) {
        if (options->limit_kind == LIMIT_CPUSET && *cores != floor(*cores)) {
            return error_set(error, "Give whole numbers to --cores, or use --limit-kind quota.",
                             "a cpuset holds whole CPUs, so it can't have %g", *cores);
        }
    }
    return true;
}

static bool range_complete(struct forecast_flags *flags, struct error *error)
{
    struct interval *range = &flags->question.range;
    range->end = flags->has_to ? range->end : calendar_now();
    range->start = flags->has_from ? range->start : MAXIMUM(range->end - DEFAULT_RANGE, 0);
    return flag_check_range(range->start, range->end, error);
}

bool forecast_flags_finish(struct forecast_flags *flags, bool has_store, struct error *error)
{
    struct forecast_question *question = &flags->question;
    if (!goals_parse(&question->options, error) || !cores_check(&question->options, error)) {
        return false;
    }
    if (!has_store) {
        return (flags->select == NULL && !flags->has_from && !flags->has_to) ||
               error_set(error, "Add --server URL, or leave them out.",
                         "--select, --from and --to pick from a server, not from files");
    }
    return range_complete(flags, error) &&
           (flags->select == NULL || selector_parse(&question->selector, flags->select, error));
}

void forecast_flags_free(struct forecast_flags *flags)
{
    ARRAY_FREE(flags->question.pids);
    ARRAY_FREE(flags->question.options.cores);
    ARRAY_FREE(flags->question.options.goals);
    selector_free(&flags->question.selector);
}
