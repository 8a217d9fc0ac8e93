#include "report/forecast/latency_json.h"

json_t *latency_json(const struct latency *latency)
{
    if (!latency->known) {
        return json_null();
    }
    const struct {
        const char *suffix;
        const double *values;
    } parts[] = {{"ms", latency->value}, {"low_ms", latency->low}, {"high_ms", latency->high}};
    json_t *object = json_object();
    for (int statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        for (size_t part = 0; part < COUNT_OF(parts); part++) {
            char key[32];
            snprintf(key, sizeof key, "%s_%s", statistic_name(statistic), parts[part].suffix);
            document_set(object, key, document_number(parts[part].values[statistic]));
        }
    }
    return object;
}
