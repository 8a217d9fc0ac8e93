// DWARF call frame information, boiled down to one small rule for an address.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

enum location_base {
    BASE_UNCHANGED, // still in its register
    BASE_STACK,
    BASE_FRAME,
    BASE_CALLER_STACK, // DWARF's canonical frame address
};

// A value is base + offset; or, if it is `stored`, the word at that address plus `addend`.
struct location {
    int32_t offset;
    int16_t addend;
    uint8_t base;
    bool stored;
};

enum rule_kind {
    RULE_NONE, // follow the frame pointer
    RULE_CALL,
    RULE_SIGNAL, // the "caller" was interrupted, and made no call
    RULE_OUTERMOST,
};

// How to get the caller's registers. All zeroes is no rule.
struct unwind_rule {
    enum rule_kind kind;
    struct location stack;
    struct location frame;
    struct location instruction;
};

// No rule comes back for an address that has none, or one that needs a register that samples lack.
// `cfi` may be NULL.
struct unwind_rule cfi_find_rule(Dwarf_CFI *cfi, uint64_t address);

// The rule for a function that has grown the stack by this much, and saved no register.
struct unwind_rule cfi_frameless_rule(int32_t frame_size);
