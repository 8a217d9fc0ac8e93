#include "store/embedded/stretch_bytes.h"

#include "base/cursor.h"
#include "base/units.h"

#define USUAL_PERIOD (100 * MILLISECOND)

// It is its own inverse.
static void mask_usual(int64_t *numbers, struct text totals)
{
    struct cursor cursor = {totals, false};
    uint64_t last = 0;
    while (!cursor.failed && cursor.rest.size > 0) {
        last = cursor_read_varint(&cursor);
    }
    numbers[STRETCH_CPU] ^= (int64_t)last;
    numbers[STRETCH_PERIOD] ^= USUAL_PERIOD;
}

void stretch_pack(const int64_t *numbers, struct text totals, byte_list *bytes)
{
    int64_t masked[STRETCH_NUMBERS];
    memcpy(masked, numbers, sizeof masked);
    mask_usual(masked, totals);
    numbers_pack(masked, STRETCH_NUMBERS, bytes);
}

void stretch_unpack(struct catalog *catalog, struct text bytes, struct text totals,
                    int64_t *numbers)
{
    numbers_unpack(catalog, bytes, numbers, STRETCH_NUMBERS);
    mask_usual(numbers, totals);
}
