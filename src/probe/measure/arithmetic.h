// Recognises floating-point additions, multiplications and divisions in machine code.
#pragma once

#include <stdint.h>

#include "expect/tuning/measurement.h"

#define ARITHMETIC_CODE_BYTES 16

struct arithmetic {
    int flops; // 0 for any other instruction. A fused multiply-add is 2 in each lane
    enum width width;
};

// `code` starts at an instruction. These know SSE, AVX and FMA, and NEON: what valgrind can run.
struct arithmetic arithmetic_of_x86(const uint8_t code[ARITHMETIC_CODE_BYTES]);
struct arithmetic arithmetic_of_arm64(const uint8_t code[ARITHMETIC_CODE_BYTES]);
