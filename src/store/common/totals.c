#include "store/common/totals.h"

static bool is_same_step(const struct totaller *totaller, const struct total *one,
                         const struct total *other)
{
    return totaller->step > 0 && one->start == other->start && one->series == other->series;
}

// It goes into the last total if that is of the same step.
static void push_total(struct totaller *totaller, total_list *list, const struct total *total)
{
    if (list->count == 0 || !is_same_step(totaller, &ARRAY_LAST(*list), total)) {
        ARRAY_PUSH(*list, *total);
        return;
    }
    struct total *sum = &ARRAY_LAST(*list);
    sum->profiles += total->profiles;
    totaller->overflowed |= __builtin_add_overflow(sum->length, total->length, &sum->length) ||
                            __builtin_add_overflow(sum->value, total->value, &sum->value);
}

void totaller_add(struct totaller *totaller, struct total piece, int64_t factor)
{
    piece.start -= totaller->step > 0 ? piece.start % totaller->step : 0;
    totaller->overflowed |= __builtin_mul_overflow(piece.value, factor, &piece.value);
    push_total(totaller, &totaller->pieces, &piece);
}

static int compare_totals(const void *left, const void *right)
{
    const struct total *a = left;
    const struct total *b = right;
    int order = a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->series, b->series);
    return order != 0 ? order : ORDER(a->value, b->value);
}

bool totaller_finish(struct totaller *totaller, bool success, total_list *list, struct error *error)
{
    ARRAY_SORT(totaller->pieces, compare_totals);
    ARRAY_EACH (piece, totaller->pieces) {
        push_total(totaller, list, piece);
    }
    ARRAY_FREE(totaller->pieces);
    return success &&
           (!totaller->overflowed ||
            error_set(error, "Ask for shorter steps.",
                      "the values of '%s' add up to more than 63 bits can hold", totaller->type));
}
