#include <math.h>
#include <string.h>

#include "report/document.h"
#include "report/tuning/words.h"

#define MOST_VERSIONS 99 // their numbers must fit their dots

static const char remedy[] =
    "Give --beside a file that 'corecast expect KERNEL.c --json -- COMMAND > FILE' wrote.";

// Not rounded, as a call can take less than a microsecond.
static json_t *exact_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *metric_json(struct metric metric, json_t *(*number)(double))
{
    json_t *object = json_object();
    document_set(object, "value", number(metric.value));
    document_set(object, "how", json_text(provenance_name(metric.provenance)));
    document_set(object, "expected", number(metric.expected));
    return object;
}

static json_t *measured_json(const struct gaps *gaps)
{
    json_t *levels = json_array();
    for (size_t index = 0; index < gaps->optimum.level_count; index++) {
        const struct level_gap *gap = &gaps->levels[index];
        json_t *level = json_object();
        document_set(level, "name", json_text(gaps->optimum.levels[index].name));
        document_set(level, "misses", metric_json(gap->misses, document_number));
        document_set(level, "intensity", metric_json(gap->intensity, document_number));
        json_array_append_new(levels, level);
    }
    json_t *object = json_object();
    document_set(object, "matches_source", json_boolean(!gaps->is_other_work));
    document_set(object, "kernel_apart", json_boolean(gaps->timing.is_apart));
    document_set(object, "disturbed", json_boolean(gaps->timing.is_disturbed));
    document_set(object, "runs", json_integer(gaps->timing.runs));
    document_set(object, "command_seconds", document_number(gaps->timing.command_seconds));
    document_set(object, "calls", document_number(gaps->calls));
    document_set(object, "threads", json_integer(gaps->timing.threads));
    document_set(object, "simulated_flops", document_number(gaps->executed_flops));
    document_set(object, "seconds", metric_json(gaps->seconds, exact_number));
    document_set(object, "gflops", metric_json(gaps->gflops, document_number));
    document_set(object, "levels", levels);
    document_set(object, "instructions_per_flop",
                 metric_json(gaps->instructions_per_flop, document_number));
    document_set(object, "vector_bits", metric_json(gaps->vector_bits, document_number));
    document_set(object, "cores", metric_json(gaps->cores, document_number));
    document_set(object, "os_share", metric_json(gaps->os_share, document_number));
    return object;
}

// Takes over `text`.
static json_t *finding_json(const char *key, const char *name, char *text)
{
    json_t *object = json_object();
    document_set(object, key, json_text(name));
    document_set(object, "text", document_take_text(text));
    return object;
}

static json_t *tiles_json(const struct gaps *gaps)
{
    json_t *tiles = json_object();
    for (size_t index = 0; gaps->step == STEP_TILE && index < gaps->optimum.level_count; index++) {
        const struct optimum_level *level = &gaps->optimum.levels[index];
        if (level->tile > 0) {
            document_set(tiles, level->name, json_integer(level->tile));
        }
    }
    return tiles;
}

static json_t *version_json(const struct version *version, size_t level_count)
{
    json_t *intensities = json_array();
    for (size_t level = 0; level < level_count; level++) {
        json_t *intensity = json_object();
        document_set(intensity, "value", document_number(version->intensities[level]));
        document_set(intensity, "how", json_text(provenance_name(version->provenances[level])));
        json_array_append_new(intensities, intensity);
    }
    json_t *object = json_object();
    document_set(object, "name", json_text(version->name));
    document_set(object, "flops", document_number(version->flops));
    document_set(object, "seconds", exact_number(version->seconds));
    document_set(object, "cores", document_number(version->cores));
    document_set(object, "intensities", intensities);
    document_set(object, "next_step", json_text(step_name(version->step)));
    return object;
}

void report_tuning_json(json_t *document, const struct tuning *tuning)
{
    const struct gaps *gaps = tuning->gaps;
    json_t *factors = json_object();
    for (enum domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        document_set(factors, domain_name(domain), document_number(gaps->factors[domain]));
    }
    json_t *versions = json_array();
    ARRAY_EACH (version, *tuning->versions) {
        json_array_append_new(versions, version_json(version, gaps->optimum.level_count));
    }
    document_set(document, "measured", measured_json(gaps));
    document_set(document, "gaps", factors);
    document_set(document, "largest_gap",
                 finding_json("domain", domain_name(gaps->largest), words_largest_gap(gaps)));
    json_t *step = finding_json("step", step_name(gaps->step), words_next_step(gaps));
    document_set(step, "tiles", tiles_json(gaps));
    document_set(document, "next_step", step);
    document_set(document, "versions", versions);
}

static bool has_name(const json_t *object, const char *key, const char *name)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL && strcmp(text, name) == 0;
}

static bool version_read(json_t *object, struct version *version)
{
    const char *name = NULL;
    json_t *intensities = NULL;
    if (json_unpack(object, "{s:s, s:F, s:F, s:F, s:o}", "name", &name, "flops", &version->flops,
                    "seconds", &version->seconds, "cores", &version->cores, "intensities",
                    &intensities) != 0) {
        return false;
    }
    snprintf(version->name, sizeof version->name, "%s", name);
    for (size_t level = 0; level < MEASUREMENT_MOST_LEVELS; level++) {
        const json_t *intensity = json_array_get(intensities, level);
        const json_t *value = json_object_get(intensity, "value");
        for (enum provenance provenance = PROVENANCE_MEASURED; provenance <= PROVENANCE_SIMULATED;
             provenance++) {
            if (has_name(intensity, "how", provenance_name(provenance))) {
                version->provenances[level] = provenance;
            }
        }
        version->intensities[level] = version->provenances[level] == PROVENANCE_UNKNOWN ? NAN
                                      : json_is_number(value) ? json_number_value(value)
                                                              : INFINITY;
    }
    for (enum step step = STEP_UNKNOWN + 1; step <= STEP_STOP; step++) {
        version->step = has_name(object, "next_step", step_name(step)) ? step : version->step;
    }
    return version->seconds > 1e-12 && version->seconds < 1e9;
}

bool report_read_versions(const char *path, version_list *versions, struct error *error)
{
    struct input *input = input_open(path, NULL, error);
    json_t *document = input == NULL ? NULL : document_load(input, "a result", remedy, error);
    const json_t *list = json_object_get(document, "versions");
    bool good = document != NULL &&
                (json_array_size(list) > 0 ||
                 error_set(error, remedy, "%s: it holds no measured version", input_name(input)));
    for (size_t index = 0; good && index < json_array_size(list); index++) {
        struct version version = {0};
        if (!version_read(json_array_get(list, index), &version)) {
            good = error_set(error, remedy, "%s: version %zu is damaged", input_name(input),
                             index + 1);
        } else if (versions->count + 1 >= MOST_VERSIONS) {
            good =
                error_set(error, "Start again from a later version.",
                          "%s: there would be over %d versions", input_name(input), MOST_VERSIONS);
        } else {
            versions_add(versions, &version);
        }
    }
    json_decref(document);
    input_close(input);
    return good;
}
