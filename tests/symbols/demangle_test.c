#include "../base/fixture.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "symbols/demangle.h"

static const char *const names[][2] = {
    {"main", "main"},
    {"memcpy@@GLIBC_2.14", "memcpy"},
    {"msort_with_tmp.part.0", "msort_with_tmp"},
    {"_Znot_mangled", "_Znot_mangled"},
    {"_ZNK4shop6BasketIlE5totalEi.constprop.0", "shop::Basket<long>::total"},
    {"_ZN12_GLOBAL__N_13runEPFviE", "(anonymous namespace)::run"},
    {"_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()"},
    {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write"},
    {"_ZN60_$LT$alloc..string..String$u20$as$u20$core..fmt..Display$GT$3fmt17h0123456789abcdefE",
     "<alloc::string::String as core::fmt::Display>::fmt"},
    {"_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example"},
    {"_RNCNvCsgStHSCytQ6I_7mycrate4mains_0B3_", "mycrate::main::{closure#1}"},
    {"_RNvXCs15kBYyAo9fc_7mycrateNtB2_7ExampleNtB2_5Trait3foo",
     "<mycrate::Example as mycrate::Trait>::foo"},
    {"_RINvC1a1fTRL_eQShEAtj8_Kb1_E", "a::f::<(&str, &mut [u8]), [u16; 8], true>"},
    {"_RINvC1a1fFUKCmEuDINtC1b2FnThEEp6OutputlEL_E",
     "a::f::<unsafe extern \"C\" fn(u32), dyn b::Fn<(u8,), Output = i32>>"},
    {"_RNvB_1a", "_RNvB_1a"}, // it refers to itself
};

static void names_are_decoded(void **state)
{
    (void)state;
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        char *name = demangle(names[index][0]);
        assert_string_equal(name, names[index][1]);
        free(name);
    }
}

static void damaged_names_stay_bounded(void **state)
{
    (void)state;
    struct random random = {1};
    for (int round = 0; round < 30000; round++) {
        const char *other = names[random_next(&random) % COUNT_OF(names)][0];
        char *symbol = memory_format("%s", names[round % COUNT_OF(names)][0]);
        size_t size = strlen(symbol);
        symbol[random_next(&random) % size] = other[random_next(&random) % (strlen(other) + 1)];
        char *name = demangle(symbol);
        assert_in_range(strlen(name), 0, 4096);
        free(name);
        free(symbol);
    }
}

// Each part is a pair of the part before, so the name would take terabytes.
static void a_name_that_doubles_stays_mangled(void **state)
{
    (void)state;
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    fputs("_Z1f1a1pIS_S_E", out);
    for (const char *digit = digits + 1; *digit != '\0'; digit++) {
        fprintf(out, "S0_IS%c_S%c_E", *digit, *digit);
    }
    char *symbol = memory_stream_close(&stream);
    char *name = demangle(symbol);
    assert_string_equal(name, symbol);
    free(name);
    free(symbol);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_decoded),
        cmocka_unit_test(a_name_that_doubles_stays_mangled),
        cmocka_unit_test(damaged_names_stay_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
