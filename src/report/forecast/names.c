#include "report/forecast/names.h"

const char *limit_kind_name(enum limit_kind kind)
{
    static const char *const names[] = {[LIMIT_QUOTA] = "quota", [LIMIT_CPUSET] = "cpuset"};
    return names[kind];
}

const char *aggregate_name(enum aggregate aggregate)
{
    static const char *const names[] = {
        [AGGREGATE_SUM] = "sum",
        [AGGREGATE_MEAN] = "mean",
        [AGGREGATE_MEDIAN] = "median",
    };
    return names[aggregate];
}

const char *attribution_name(enum attribution attribution)
{
    static const char *const names[] = {
        [ATTRIBUTION_SPAN] = "span",
        [ATTRIBUTION_THREAD] = "thread",
        [ATTRIBUTION_TIME] = "time",
    };
    return names[attribution];
}

const char *latency_source_name(enum latency_source source)
{
    static const char *const names[] = {[LATENCY_CALLER] = "caller", [LATENCY_SERVER] = "server"};
    return names[source];
}

const char *provisioning_name(enum provisioning provisioning)
{
    static const char *const names[] = {
        [PROVISIONING_UNDER] = "under",
        [PROVISIONING_WELL] = "well",
        [PROVISIONING_OVER] = "over",
    };
    return names[provisioning];
}
