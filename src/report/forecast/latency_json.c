#include "report/forecast/latency_json.h"

#include "report/text/figures.h"

static const char *const suffixes[] = {"ms", "low_ms", "high_ms"};

static struct short_text key_of(enum statistic statistic, size_t part)
{
    return figure_format("%s_%s", statistic_name(statistic), suffixes[part]);
}

json_t *latency_json(const struct latency *latency)
{
    if (!latency->known) {
        return json_null();
    }
    const double *parts[] = {latency->value, latency->low, latency->high};
    json_t *object = json_object();
    for (int statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        for (size_t part = 0; part < COUNT_OF(parts); part++) {
            document_set(object, key_of(statistic, part).text,
                         document_number(parts[part][statistic]));
        }
    }
    return object;
}

struct latency latency_json_read(const json_t *object)
{
    struct latency latency = {.known = true};
    double *parts[] = {latency.value, latency.low, latency.high};
    for (int statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        for (size_t part = 0; part < COUNT_OF(parts); part++) {
            const json_t *value = json_object_get(object, key_of(statistic, part).text);
            parts[part][statistic] = json_number_value(value);
            latency.known &= json_is_number(value) && parts[part][statistic] >= 0;
        }
    }
    return latency;
}
