#include "query/diff/interrupts.h"

#include "base/text.h"

// Linux's ways in, by the start of their names: on x86, on x86 before 5.8, and on arm64.
static const char *const entries[] = {
    "asm_sysvec_",          "asm_common_interrupt", "ret_from_intr", "apic_timer_interrupt",
    "reschedule_interrupt", "el0t_64_irq",          "el1h_64_irq",
};

static bool is_entry(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(entries); index++) {
        if (text_starts_with(text_of(name), entries[index])) {
            return true;
        }
    }
    return false;
}

static void stack_add(double *differences, const struct cast *cast, const bool *enters,
                      struct cast_stack stack, double value)
{
    const uint32_t *functions = &cast->lists.items[stack.first];
    bool is_interrupt = false;
    for (size_t index = 0; index < stack.count; index++) {
        is_interrupt |= enters[functions[index]];
    }
    if (!is_interrupt) {
        return;
    }
    differences[tally_index(functions[0], DIFF_SELF)] += value;
    for (size_t index = 0; index < stack.count; index++) {
        differences[tally_index(functions[index], DIFF_TOTAL)] += value;
    }
}

double *interrupts_differences(const struct diff *diff, const struct footing *footing,
                               const struct cast *cast)
{
    bool *enters = NEW(bool, diff->functions.count);
    for (size_t number = 0; number < diff->functions.count; number++) {
        enters[number] = is_entry(diff->functions.items[number].name);
    }
    double *differences = NEW(double, diff->functions.count *DIFF_PARTS);
    for (int side = 0; side < DIFF_SIDES; side++) {
        const struct footed_side *footed = &footing->sides[side];
        long double scale = (side == DIFF_NEW ? 1 : -1) * footed->multiplier / footed->divisor;
        ARRAY_EACH (profile, footed->profiles) {
            ARRAY_EACH (sum, profile->sums->stacks) {
                stack_add(differences, cast, enters, cast->stacks[sum->stack],
                          (double)(scale * footed_weight(profile) * sum->value));
            }
        }
    }
    free(enters);
    return differences;
}
