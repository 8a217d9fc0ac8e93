#include "report/tuning/machine.h"

#include "report/document.h"

static json_t *figure_json(double figure)
{
    return document_number_if(figure > 0, figure);
}

static json_t *amount_json(uint64_t amount)
{
    return amount > 0 ? json_integer((json_int_t)amount) : json_null();
}

static json_t *peak_json(const struct machine_peak *peak)
{
    return json_pack("{so si sb so so}", "name", json_text(peak->name), "bits", peak->bits, "fused",
                     peak->fused, "double_gflops", figure_json(peak->double_gflops),
                     "single_gflops", figure_json(peak->single_gflops));
}

static json_t *level_json(const struct machine_level *level)
{
    json_t *accesses = json_object();
    for (int access = 0; access < ACCESS_COUNT; access++) {
        document_set(accesses, machine_access_name(access),
                     figure_json(level->access_gb_s[access]));
    }
    json_t *object = json_object();
    document_set(object, "name", json_text(level->name));
    document_set(object, "bytes", amount_json(level->bytes));
    document_set(object, "line_bytes", amount_json(level->line_bytes));
    document_set(object, "ways", amount_json(level->ways));
    document_set(object, "shared_by_cpus", amount_json(level->sharers));
    document_set(object, "effective_bytes", amount_json(level->effective_bytes));
    document_set(object, "tested_bytes", amount_json(level->tested_bytes));
    document_set(object, "bandwidth_gb_s", figure_json(level->bandwidth_gb_s));
    document_set(object, "access_gb_s", accesses);
    document_set(object, "latency_ns", figure_json(level->latency_ns));
    return object;
}

static json_t *step_json(const struct machine *machine, const struct machine_step *step)
{
    json_t *levels = json_array();
    for (size_t level = 0; level < machine->level_count; level++) {
        json_array_append_new(
            levels, json_pack("{so so}", "name", json_text(machine->levels[level].name),
                              "bandwidth_gb_s", figure_json(step->bandwidth_gb_s[level])));
    }
    return json_pack("{si so so}", "cores", step->cores, "peak_gflops", figure_json(step->gflops),
                     "levels", levels);
}

json_t *report_machine_document(const struct machine *machine, const note_list *warnings)
{
    json_t *peaks = json_array();
    for (size_t index = 0; index < machine->peak_count; index++) {
        json_array_append_new(peaks, peak_json(&machine->peaks[index]));
    }
    json_t *levels = json_array();
    for (size_t index = 0; index < machine->level_count; index++) {
        json_array_append_new(levels, level_json(&machine->levels[index]));
    }
    json_t *steps = json_array();
    for (size_t index = 0; index < machine->step_count; index++) {
        json_array_append_new(steps, step_json(machine, &machine->steps[index]));
    }
    json_t *document = document_new(warnings);
    document_set(document, "source", json_string("measured"));
    document_set(document, "model", json_text(machine->model));
    document_set(document, "cpus", json_integer(machine->cpus));
    document_set(document, "quota_cores", figure_json(machine->quota_cores));
    document_set(document, "disturbed", json_boolean(machine->disturbed));
    document_set(document, "clock_ghz", figure_json(machine->clock_ghz));
    document_set(document, "peak_gflops", figure_json(machine_peak_gflops(machine, false)));
    document_set(document, "peaks", peaks);
    document_set(document, "levels", levels);
    document_set(document, "scaling", steps);
    return document;
}
