// The fleet, for people and for programs. A failed write shows in ferror(out).
#pragma once

#include "range/fleet/fleet.h"
#include "report/text/screen.h"

// Its keys are listed in docs/reference/json.md.
void report_fleet_json(FILE *out, const struct fleet *fleet);

// RFC 4180, with a row for each service.
void report_fleet_csv(FILE *out, const struct fleet *fleet);

// Warnings are left to the caller.
void report_fleet_terminal(FILE *out, const struct fleet *fleet, const struct terminal *terminal);

// The recorded quota, or else the CPUs. 0 when unknown.
static inline double fleet_present_cores(const struct fleet_service *service)
{
    double forecast = service->verdict.present_cores;
    return forecast > 0 ? forecast : cpu_size_cores(service->usage.size);
}
