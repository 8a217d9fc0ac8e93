#include "options/forecast_flags.h"

#include <math.h>
#include <string.h>

#include "base/calendar.h"
#include "base/units.h"
#include "forecast/observe/requests.h"
#include "report/forecast/names.h"

#define DEFAULT_RANGE (SECOND * 3600 * 24 * 7)
#define LEAST_WINDOW (10 * MILLISECOND)
#define LEAST_TRAFFIC 0.01
#define MOST_CPUS 1024
#define MOST_REPLICAS 10000
#define MOST_CALLERS 100000
#define MOST_PRICE 1000000
#define MOST_TARGET_PERCENT 10000

#define QUOTE(text) #text
#define TEXT_OF(number) QUOTE(number)
#define CORES_RANGE "from " TEXT_OF(FORECAST_LEAST_CORES) " to " TEXT_OF(FORECAST_MOST_CORES)

static struct forecast_flags *flags_of(void *target)
{
    return target;
}

static struct forecast_question *question_of(void *target)
{
    return &flags_of(target)->question;
}

static struct forecast_options *options_of(void *target)
{
    return &question_of(target)->options;
}

static bool parse_between(const char *text, double least, double most, double *number)
{
    return units_parse_number(text, number) && *number >= least && *number <= most;
}

static bool parse_count(const char *text, int most, int *count)
{
    double number = 0;
    if (!parse_between(text, 1, most, &number) || number != floor(number)) {
        return false;
    }
    *count = (int)number;
    return true;
}

static bool parse_cores(const char *text, double *cores)
{
    return units_parse_cores(text, cores) && *cores >= FORECAST_LEAST_CORES &&
           *cores <= FORECAST_MOST_CORES;
}

// Hands each item of a comma-separated list to `read`.
static bool read_each(void *target, const char *list, bool (*read)(void *, const char *))
{
    char *copy = memory_format("%s", list);
    bool good = true;
    for (char *rest = copy; good && rest != NULL;) {
        const char *item = strsep(&rest, ",");
        good = read(target, item + strspn(item, " "));
    }
    free(copy);
    return good;
}

static bool read_candidate(void *target, const char *value)
{
    struct forecast_options *options = options_of(target);
    double cores = 0;
    if (!parse_cores(value, &cores)) {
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
    return read_each(target, value, read_candidate);
}

static bool read_pid(void *target, const char *value)
{
    int pid = 0;
    if (!parse_count(value, INT32_MAX, &pid)) {
        return false;
    }
    ARRAY_PUSH(question_of(target)->pids, pid);
    return true;
}

static bool read_pids(void *target, const char *value)
{
    return read_each(target, value, read_pid);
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

static bool read_window(void *target, const char *value)
{
    int64_t *window = &options_of(target)->window;
    return units_parse_duration(value, SECOND, window) && *window >= LEAST_WINDOW;
}

static bool read_service(void *target, const char *value)
{
    options_of(target)->service = value;
    return value[0] != '\0';
}

static bool read_recorded_quota(void *target, const char *value)
{
    return parse_cores(value, &options_of(target)->recorded_quota);
}

static bool read_recorded_cpus(void *target, const char *value)
{
    return parse_count(value, MOST_CPUS, &question_of(target)->cpus);
}

static bool read_request(void *target, const char *value)
{
    return parse_cores(value, &options_of(target)->request_cores);
}

static bool read_traffic(void *target, const char *value)
{
    return parse_between(value, LEAST_TRAFFIC, FORECAST_MOST_TRAFFIC, &options_of(target)->traffic);
}

static bool read_replicas(void *target, const char *value)
{
    return parse_count(value, MOST_REPLICAS, &options_of(target)->replicas);
}

static bool read_callers(void *target, const char *value)
{
    options_of(target)->callers = 0;
    return strcmp(value, "open") == 0 ||
           parse_count(value, MOST_CALLERS, &options_of(target)->callers);
}

static bool read_price(void *target, const char *value)
{
    return parse_between(value, 0, MOST_PRICE, &options_of(target)->price);
}

static bool read_autoscaler_target(void *target, const char *value)
{
    size_t length = strlen(value);
    length -= length > 0 && value[length - 1] == '%';
    char *number = memory_format("%.*s", (int)length, value);
    double percent = 0;
    bool good = parse_between(number, 1, MOST_TARGET_PERCENT, &percent);
    free(number);
    options_of(target)->autoscaler_target = percent / 100;
    return good;
}

static bool read_restart(void *target, const char *value)
{
    (void)value;
    options_of(target)->restart = true;
    return true;
}

FLAG_TEXT(read_select, struct forecast_flags, select)
FLAG_TEXT(read_from, struct forecast_flags, from)
FLAG_TEXT(read_to, struct forecast_flags, to)

#define WANTS_MOMENT "Unix seconds, RFC 3339 or now-1h"

// Each command takes the rows up to its count, so the most widely taken come first.
static const struct flag rows[] = {
    {"select", 0, "a selector, such as '{service_name=\"shop\"}'", read_select},
    {"from", 0, WANTS_MOMENT, read_from},
    {"to", 0, WANTS_MOMENT, read_to},
    {"limit-kind", 0, "quota or cpuset", read_limit_kind},
    {"goal", 0, "a goal, such as 'p99<+10%' or 'GET /orders:p95<250ms'", read_goal},
    {"restart", 0, NULL, read_restart},
    {"price", 0, "the price of a core for an hour, as a plain number such as 0.04", read_price},
    {"service", 0, "the service.name of the spans to use", read_service},
    {"pid", 0, "process ids, such as 4312 or 4312,4313", read_pids},
    {"recorded-quota", 0, "cores " CORES_RANGE ", such as 1.5 or 1500m", read_recorded_quota},
    {"recorded-cpus", 0, "a whole number from 1 to " TEXT_OF(MOST_CPUS), read_recorded_cpus},
    {"cores", 0,
     "up to " TEXT_OF(FORECAST_MOST_CANDIDATES) " sizes " CORES_RANGE ", such as 2,1,500m",
     read_cores},
    {"traffic", 0, "a factor from " TEXT_OF(LEAST_TRAFFIC) " to " TEXT_OF(FORECAST_MOST_TRAFFIC),
     read_traffic},
    {"replicas", 0, "a whole number from 1 to " TEXT_OF(MOST_REPLICAS), read_replicas},
    {"callers", 0, "'open', or a whole number from 1 to " TEXT_OF(MOST_CALLERS), read_callers},
    {"request", 0, "cores " CORES_RANGE ", such as 0.5 or 500m", read_request},
    {"autoscaler-target", 0, "a percentage from 1 to " TEXT_OF(MOST_TARGET_PERCENT) ", such as 70",
     read_autoscaler_target},
    {"window", 0, "10 ms or more, such as 30, 500ms or 5m", read_window},
    {"aggregate", 0, "sum, mean or median", read_aggregate},
};

flag_list forecast_flags_table(enum forecast_flag_set set, const struct flag *own, size_t own_count)
{
    static const size_t counts[] = {
        [FLAGS_OF_RANGE] = 3, [FLAGS_OF_FLEET] = 7, [FLAGS_OF_FORECAST] = COUNT_OF(rows)};
    flag_list table = {0};
    for (size_t index = 0; index < counts[set] + own_count; index++) {
        ARRAY_PUSH(table, index < counts[set] ? rows[index] : own[index - counts[set]]);
    }
    return table;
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

static bool moment_parse(const char *name, const char *text, int64_t now, int64_t *time,
                         struct error *error)
{
    return text == NULL ||
           (calendar_parse_moment(text, now, time) && *time >= 0 && *time <= LATEST_TIME) ||
           error_set(error, "Give " WANTS_MOMENT ".", "--%s can't be '%.200s'", name, text);
}

static bool range_parse(struct forecast_flags *flags, struct error *error)
{
    int64_t now = calendar_now();
    struct interval *range = &flags->question.range;
    range->end = now;
    if (!moment_parse("to", flags->to, now, &range->end, error)) {
        return false;
    }
    range->start = MAXIMUM(range->end - DEFAULT_RANGE, 0);
    return moment_parse("from", flags->from, now, &range->start, error) &&
           (range->start < range->end ||
            error_set(error, "Give --from a time before --to.", "the range from %s to %s is empty",
                      units_format_time(range->start).text, units_format_time(range->end).text));
}

bool forecast_flags_finish(struct forecast_flags *flags, bool has_store, struct error *error)
{
    struct forecast_question *question = &flags->question;
    if (!goals_parse(&question->options, error) || !cores_check(&question->options, error)) {
        return false;
    }
    if (!has_store) {
        return (flags->select == NULL && flags->from == NULL && flags->to == NULL) ||
               error_set(error, "Add --server URL, or leave them out.",
                         "--select, --from and --to pick from a server, not from files");
    }
    return range_parse(flags, error) &&
           (flags->select == NULL || selector_parse(&question->selector, flags->select, error));
}

void forecast_flags_free(struct forecast_flags *flags)
{
    ARRAY_FREE(flags->question.pids);
    ARRAY_FREE(flags->question.options.cores);
    ARRAY_FREE(flags->question.options.goals);
    selector_free(&flags->question.selector);
}
