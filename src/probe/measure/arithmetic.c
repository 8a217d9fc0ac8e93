#include "probe/measure/arithmetic.h"

#include <string.h>

#include "base/memory.h"

// The prefix that picks an instruction's type, numbered as in VEX's field.
enum x86_prefix {
    PREFIX_NONE, // packed single
    PREFIX_66,   // packed double
    PREFIX_F3,   // scalar single
    PREFIX_F2,   // scalar double
};

enum x86_map {
    MAP_OTHER,
    MAP_0F,
    MAP_0F38,
};

struct x86_opcode {
    int map;
    int prefix;
    uint8_t byte;
    bool is_long; // VEX.L: 256 bits
    bool is_wide; // VEX.W: an FMA works on doubles
};

static struct arithmetic scalar(int flops)
{
    return (struct arithmetic){flops, WIDTH_SCALAR};
}

static struct arithmetic packed(int flops_a_lane, int bits, bool is_double)
{
    int lanes = bits / (is_double ? 64 : 32);
    return (struct arithmetic){flops_a_lane * lanes, bits > 128 ? WIDTH_256 : WIDTH_128};
}

static struct x86_opcode x86_read_opcode(const uint8_t *code)
{
    // Segments and the address size, which say nothing of the operation.
    static const uint8_t others[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x67};
    int prefix = PREFIX_NONE;
    for (const uint8_t *last = code + ARITHMETIC_CODE_BYTES - 4; code < last; code++) {
        bool is_rex = (*code & 0xf0) == 0x40;
        if (*code == 0xf2 || *code == 0xf3) {
            prefix = *code == 0xf2 ? PREFIX_F2 : PREFIX_F3;
        } else if (*code == 0x66) {
            prefix = prefix == PREFIX_NONE ? PREFIX_66 : prefix;
        } else if (!is_rex && memchr(others, *code, sizeof others) == NULL) {
            break;
        }
    }
    switch (code[0]) {
    case 0x0f:
        return (struct x86_opcode){MAP_0F, prefix, code[1], false, false};
    case 0xc5:
        return (struct x86_opcode){MAP_0F, code[1] & 3, code[2], code[1] & 4, false};
    case 0xc4:
        return (struct x86_opcode){code[1] & 31, code[2] & 3, code[3], code[2] & 4, code[2] & 128};
    default:
        return (struct x86_opcode){.map = MAP_OTHER};
    }
}

struct arithmetic arithmetic_of_x86(const uint8_t code[ARITHMETIC_CODE_BYTES])
{
    static const uint8_t plain[] = {0x58, 0x59, 0x5c, 0x5e}; // add, mul, sub, div
    static const uint8_t paired[] = {0x7c, 0x7d, 0xd0};      // hadd, hsub, addsub
    struct x86_opcode opcode = x86_read_opcode(code);
    int bits = opcode.is_long ? 256 : 128;
    if (opcode.map == MAP_0F && memchr(plain, opcode.byte, sizeof plain) != NULL) {
        return opcode.prefix >= PREFIX_F3 ? scalar(1) : packed(1, bits, opcode.prefix == PREFIX_66);
    }
    if (opcode.map == MAP_0F && memchr(paired, opcode.byte, sizeof paired) != NULL) {
        return packed(1, bits, opcode.prefix == PREFIX_66);
    }
    // A row for each order of the operands. From column 8, the odd ones are scalar.
    int row = opcode.byte >> 4;
    int column = opcode.byte & 15;
    if (opcode.map == MAP_0F38 && opcode.prefix == PREFIX_66 && row >= 9 && row <= 11 &&
        column >= 6) {
        return column >= 8 && column % 2 == 1 ? scalar(2) : packed(2, bits, opcode.is_wide);
    }
    return scalar(0);
}

struct arithmetic arithmetic_of_arm64(const uint8_t code[ARITHMETIC_CODE_BYTES])
{
    static const struct {
        uint32_t mask;
        uint32_t value;
        int flops;
        bool is_vector;
    } forms[] = {
        {0xffa0cc00, 0x1e200800, 1, false}, // fmul, fdiv, fadd, fsub
        {0xffa0fc00, 0x1e208800, 1, false}, // fnmul
        {0xff800000, 0x1f000000, 2, false}, // fmadd, fmsub, fnmadd, fnmsub
        {0xbf20fc00, 0x0e20d400, 1, true},  // fadd, fsub
        {0xbfa0dc00, 0x2e20dc00, 1, true},  // fmul, fdiv
        {0xbf20fc00, 0x0e20cc00, 2, true},  // fmla, fmls
        {0xbf80f400, 0x0f809000, 1, true},  // fmul by one element
        {0xbf80b400, 0x0f801000, 2, true},  // fmla and fmls by one element
    };
    uint32_t word = code[0] | code[1] << 8 | code[2] << 16 | (uint32_t)code[3] << 24;
    for (size_t index = 0; index < COUNT_OF(forms); index++) {
        if ((word & forms[index].mask) == forms[index].value) {
            int flops = forms[index].flops;
            return forms[index].is_vector ? packed(flops, word >> 30 & 1 ? 128 : 64, word >> 22 & 1)
                                          : scalar(flops);
        }
    }
    return scalar(0);
}
