#include "formats/jfr/facts.h"

#include "base/rank.h"
#include "base/units.h"

#define PROFILER_CPU_PERIOD (10 * MILLISECOND)
#define PROFILER_WALL_PERIOD (50 * MILLISECOND)
#define CPU_LIMIT 65536
#define FEWEST_LOADS 5

// "20 ms". The JDK's sampler counts in whole milliseconds. 0 for anything else, such as "off".
static int64_t parse_period(struct text text)
{
    static const struct {
        const char *name;
        int64_t length;
    } UNITS[] = {{"ns", 1},     {"us", MICROSECOND}, {"ms", MILLISECOND},
                 {"s", SECOND}, {"m", MINUTE},       {"h", HOUR}};
    uint64_t number = 0;
    int64_t period = 0;
    text = text_trim(text);
    if (!text_take_number(&text, INT64_MAX, &number) || number == 0) {
        return 0;
    }
    for (size_t index = 0; index < COUNT_OF(UNITS); index++) {
        if (text_equals(text_trim(text), UNITS[index].name) &&
            !__builtin_mul_overflow(number, UNITS[index].length, &period)) {
            return MAXIMUM(period / MILLISECOND, 1) * MILLISECOND;
        }
    }
    return 0;
}

static int64_t parse_number(struct text text)
{
    uint64_t number = 0;
    return text_take_number(&text, INT64_MAX, &number) ? (int64_t)number : 0;
}

static enum jfr_trigger parse_trigger(struct text event)
{
    static const char *const CLOCKS[] = {"cpu", "itimer", "ctimer", "cpu-clock"};
    for (size_t index = 0; index < COUNT_OF(CLOCKS); index++) {
        if (text_equals(event, CLOCKS[index])) {
            return TRIGGER_CPU;
        }
    }
    return text_equals(event, "wall") ? TRIGGER_WALL : TRIGGER_OTHER;
}

// Its first setting is its version, so that is where another recording starts.
static void read_profiler_setting(struct jfr_profiler *profiler, struct dictionary *dictionary,
                                  enum jfr_kind owner, struct text name, struct text value)
{
    if (text_equals(name, "version")) {
        *profiler = (struct jfr_profiler){0};
    } else if (text_equals(name, "event")) {
        profiler->is_known = true;
        profiler->trigger = parse_trigger(value);
        profiler->event = dictionary_add_view(dictionary, value);
    } else if (owner == JFR_EXECUTION_SAMPLE && text_equals(name, "interval")) {
        profiler->interval = parse_number(value);
    } else if (owner == JFR_EXECUTION_SAMPLE && text_equals(name, "wall")) {
        profiler->adds_wall = true;
        profiler->wall_interval = parse_number(value);
    } else if (owner == JFR_ALLOCATION_IN_BUFFER && text_equals(name, "alloc")) {
        profiler->allocation_interval = parse_number(value);
    }
}

static void read_setting(struct jfr_facts *facts, struct jfr_names *names,
                         const struct jfr_record *event)
{
    struct jfr_chunk *chunk = names->chunk;
    const struct jfr_type *type = jfr_metadata_find(&chunk->metadata, jfr_number(event, ROLE_ID));
    enum jfr_kind owner = type != NULL ? type->kind : JFR_OTHER;
    size_t name_size = jfr_text(chunk, event, ROLE_NAME, &names->text).size;
    jfr_add_text(chunk, event, ROLE_VALUE, &names->text);
    struct text both = bytes_text(names->text);
    struct text name = text_first(both, name_size);
    struct text value = text_after(both, name_size);
    if (owner == JFR_EXECUTION_SAMPLE && text_equals(name, "period")) {
        struct jfr_period period = {jfr_time(chunk, event), parse_period(value)};
        if (period.length > 0) {
            ARRAY_PUSH(facts->periods, period);
        }
    } else if (!jfr_chunk_is_jdks(chunk)) {
        read_profiler_setting(&facts->profiler, names->dictionary, owner, name, value);
    }
}

static void read_endpoint(struct jfr_facts *facts, struct jfr_names *names,
                          const struct jfr_record *event)
{
    int64_t span = jfr_number(event, ROLE_ROOT_SPAN_ID);
    if (intern_add(&facts->root_spans, &span, sizeof span) == facts->endpoints.count) {
        ARRAY_PUSH(facts->endpoints, jfr_string_of(names, event, ROLE_SPAN_NAME));
    }
}

static void read_load(struct jfr_facts *facts, const struct jfr_record *event)
{
    double load = jfr_real(event, ROLE_USER_LOAD) + jfr_real(event, ROLE_SYSTEM_LOAD);
    if (load >= 0 && load <= 2) {
        facts->load_sum += load;
        facts->load_count++;
    }
}

static void read_fact(struct jfr_facts *facts, struct jfr_names *names,
                      const struct jfr_record *event)
{
    int64_t amount = CLAMP(jfr_number(event, ROLE_AMOUNT), 0, INT32_MAX);
    switch (event->type->kind) {
    case JFR_SETTING:
        read_setting(facts, names, event);
        break;
    case JFR_DATADOG_SETTINGS:
        facts->datadog_period = CLAMP(jfr_number(event, ROLE_PERIOD), 0, INT32_MAX) * MILLISECOND;
        break;
    case JFR_DATADOG_ENDPOINT:
        read_endpoint(facts, names, event);
        break;
    case JFR_JVM:
        facts->pid = CLAMP(jfr_number(event, ROLE_ID), 0, INT32_MAX);
        break;
    case JFR_PROCESSORS:
        facts->host_cpus = amount <= CPU_LIMIT ? (int)amount : 0;
        break;
    case JFR_CONTAINER:
        facts->container_cpus = amount <= CPU_LIMIT ? (int)amount : 0;
        break;
    case JFR_CPU_LOAD:
        read_load(facts, event);
        break;
    case JFR_SAMPLES_LOST:
        facts->samples_lost += amount;
        break;
    default:
        facts->bytes_lost += amount;
        break;
    }
}

static int compare_periods(const void *left, const void *right)
{
    const struct jfr_period *one = left;
    const struct jfr_period *other = right;
    return one->since != other->since ? ORDER(one->since, other->since)
                                      : ORDER(one->length, other->length);
}

void jfr_facts_read(struct jfr_facts *facts, struct jfr_names *names)
{
    int64_t earlier_period = jfr_facts_period(facts, INT64_MAX);
    facts->periods.count = 0;
    facts->endpoints.count = 0;
    intern_free(&facts->root_spans);
    struct jfr_record event;
    for (size_t position = 0;
         jfr_next_event(names->chunk, &position, JFR_SETTING, JFR_DATA_LOSS, &event);) {
        read_fact(facts, names, &event);
    }
    if (facts->periods.count == 0) {
        ARRAY_PUSH(facts->periods, (struct jfr_period){0, earlier_period});
    }
    ARRAY_SORT(facts->periods, compare_periods);
}

void jfr_facts_free(struct jfr_facts *facts)
{
    ARRAY_FREE(facts->endpoints);
    intern_free(&facts->root_spans);
    ARRAY_FREE(facts->periods);
}

// The JDK writes its settings just after a chunk starts, so the first holds before its time too.
int64_t jfr_facts_period(const struct jfr_facts *facts, int64_t time)
{
    if (facts->periods.count == 0) {
        return 0;
    }
    size_t rank = ARRAY_RANK(facts->periods, since, time);
    return facts->periods.items[MAXIMUM(rank, 1) - 1].length;
}

int64_t jfr_profiler_cpu_period(const struct jfr_profiler *profiler)
{
    return profiler->interval > 0 ? profiler->interval : PROFILER_CPU_PERIOD;
}

int64_t jfr_profiler_wall_period(const struct jfr_profiler *profiler)
{
    int64_t interval = profiler->adds_wall ? profiler->wall_interval : profiler->interval;
    return interval > 0 ? interval : PROFILER_WALL_PERIOD;
}

uint32_t jfr_facts_endpoint(const struct jfr_facts *facts, int64_t root_span)
{
    uint32_t index = intern_find(&facts->root_spans, &root_span, sizeof root_span);
    return index != NO_ID ? facts->endpoints.items[index] : 0;
}

int32_t jfr_facts_millicores(const struct jfr_facts *facts)
{
    if (facts->load_count < FEWEST_LOADS) {
        return 0;
    }
    return (int32_t)(1000 * facts->host_cpus * facts->load_sum / (double)facts->load_count);
}
