#include "expect/tuning/version.h"

#include <math.h>
#include <string.h>

void versions_add(version_list *versions, const struct version *version)
{
    ARRAY_EACH (known, *versions) {
        if (strcmp(known->name, version->name) == 0 && known->seconds == version->seconds) {
            return;
        }
    }
    ARRAY_PUSH(*versions, *version);
}

void versions_add_gaps(version_list *versions, const char *name, const struct gaps *gaps)
{
    if (gaps->is_other_work) {
        return;
    }
    struct version version = {
        .flops = gaps->optimum.flops,
        .seconds = gaps->seconds.value,
        .cores = gaps->cores.value,
        .step = gaps->step,
    };
    snprintf(version.name, sizeof version.name, "%s", name);
    for (size_t level = 0; level < MEASUREMENT_MOST_LEVELS; level++) {
        const struct metric *intensity = &gaps->levels[level].intensity;
        version.provenances[level] = intensity->provenance;
        version.intensities[level] =
            intensity->provenance == PROVENANCE_UNKNOWN ? NAN : intensity->value;
    }
    versions_add(versions, &version);
}
