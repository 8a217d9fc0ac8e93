// Expressions are worked out once, with the registers left as unknowns. That covers what compilers,
// linkers and libc write: realigned stacks, signal frames, and PLT entries, whose expression
// depends only on the address.
#include "symbols/binary/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/memory.h"
#include "symbols/machine.h"

struct term {
    enum location_base base; // BASE_UNCHANGED marks a constant here
    uint64_t offset;
    bool stored;
    uint64_t addend;
};

struct evaluation {
    struct term terms[8];
    size_t count;
    uint64_t address;
};

static bool push(struct evaluation *evaluation, enum location_base base, uint64_t offset)
{
    if (evaluation->count == COUNT_OF(evaluation->terms)) {
        return false;
    }
    evaluation->terms[evaluation->count++] = (struct term){.base = base, .offset = offset};
    return true;
}

static bool push_register(struct evaluation *evaluation, uint64_t number, uint64_t offset)
{
    switch (number) {
    case MACHINE_STACK_REGISTER:
        return push(evaluation, BASE_STACK, offset);
    case MACHINE_FRAME_REGISTER:
        return push(evaluation, BASE_FRAME, offset);
    case MACHINE_INSTRUCTION_REGISTER:
        return push(evaluation, BASE_UNCHANGED, evaluation->address + offset);
    default:
        return false;
    }
}

static bool dereference(struct evaluation *evaluation)
{
    if (evaluation->count == 0) {
        return false;
    }
    struct term *top = &evaluation->terms[evaluation->count - 1];
    bool possible = top->base != BASE_UNCHANGED && !top->stored;
    top->stored = true;
    return possible;
}

static bool combine(struct evaluation *evaluation, uint8_t operation)
{
    if (evaluation->count < 2 || evaluation->terms[evaluation->count - 1].base != BASE_UNCHANGED) {
        return false;
    }
    uint64_t right = evaluation->terms[--evaluation->count].offset;
    struct term *left = &evaluation->terms[evaluation->count - 1];
    uint64_t *value = left->stored ? &left->addend : &left->offset;
    if (operation == DW_OP_plus) {
        *value += right;
        return true;
    }
    if (operation == DW_OP_and) {
        *value &= right;
    } else if (operation == DW_OP_ge) {
        *value = (int64_t)*value >= (int64_t)right;
    } else {
        *value = right < 64 ? *value << right : 0;
    }
    return left->base == BASE_UNCHANGED;
}

static bool apply(struct evaluation *evaluation, const Dwarf_Op *operation)
{
    uint8_t code = operation->atom;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
        return push(evaluation, BASE_UNCHANGED, code - DW_OP_lit0);
    }
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
        return push_register(evaluation, code - DW_OP_breg0, operation->number);
    }
    switch (code) {
    case DW_OP_bregx:
        return push_register(evaluation, operation->number, operation->number2);
    case DW_OP_call_frame_cfa:
        return push(evaluation, BASE_CALLER_STACK, 0);
    case DW_OP_plus_uconst:
        return push(evaluation, BASE_UNCHANGED, operation->number) &&
               combine(evaluation, DW_OP_plus);
    case DW_OP_plus:
    case DW_OP_and:
    case DW_OP_ge:
    case DW_OP_shl:
        return combine(evaluation, code);
    case DW_OP_deref:
        return dereference(evaluation);
    default:
        return false;
    }
}

// `is_address` says that the expression gives where the value is, not the value.
static bool evaluate(const Dwarf_Op *operations, size_t count, uint64_t address, bool is_address,
                     struct location *location)
{
    struct evaluation evaluation = {.address = address};
    for (size_t index = 0; index < count; index++) {
        if (operations[index].atom == DW_OP_stack_value) {
            is_address = false;
        } else if (!apply(&evaluation, &operations[index])) {
            return false;
        }
    }
    if (evaluation.count == 0 || (is_address && !dereference(&evaluation))) {
        return false;
    }
    struct term top = evaluation.terms[evaluation.count - 1];
    *location = (struct location){(int32_t)top.offset, (int16_t)top.addend, top.base, top.stored};
    return top.base != BASE_UNCHANGED && location->offset == (int64_t)top.offset &&
           location->addend == (int64_t)top.addend;
}

static struct unwind_rule rule_of_frame(Dwarf_Frame *frame, uint64_t address)
{
    const struct unwind_rule none = {0};
    bool is_signal = false;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    struct unwind_rule rule = {.kind = is_signal ? RULE_SIGNAL : RULE_CALL};
    Dwarf_Op room[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;

    if (dwarf_frame_register(frame, return_register, room, &operations, &count) != 0) {
        return none;
    }
    // With no operations, libdw means "undefined" by a pointer and "unchanged" by NULL.
    if (count == 0 && operations != NULL) {
        return (struct unwind_rule){.kind = RULE_OUTERMOST};
    }
    if (count == 0 ? !MACHINE_HAS_LINK_REGISTER
                   : !evaluate(operations, count, address, true, &rule.instruction)) {
        return none;
    }

    if (dwarf_frame_cfa(frame, &operations, &count) != 0 ||
        !evaluate(operations, count, address, false, &rule.stack) ||
        rule.stack.base == BASE_CALLER_STACK) {
        return none;
    }

    // Most callers don't need the frame pointer, so losing it is no reason to stop.
    if (dwarf_frame_register(frame, MACHINE_FRAME_REGISTER, room, &operations, &count) != 0 ||
        !evaluate(operations, count, address, true, &rule.frame)) {
        rule.frame = (struct location){0};
    }
    return rule;
}

struct unwind_rule cfi_find_rule(Dwarf_CFI *cfi, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    if (cfi == NULL || dwarf_cfi_addrframe(cfi, address, &frame) != 0) {
        return (struct unwind_rule){0};
    }
    struct unwind_rule rule = rule_of_frame(frame, address);
    free(frame);
    return rule;
}

struct unwind_rule cfi_frameless_rule(int32_t frame_size)
{
    struct unwind_rule rule = {.kind = RULE_CALL};
    rule.stack = (struct location){.base = BASE_STACK, .offset = frame_size};
    if (!MACHINE_HAS_LINK_REGISTER) {
        rule.stack.offset = MINIMUM(frame_size, INT32_MAX - 8) + 8;
        rule.instruction =
            (struct location){.base = BASE_STACK, .offset = frame_size, .stored = true};
    }
    return rule;
}
