#include "base/numbers.h"

#include "base/rank.h"

static int compare_numbers(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

void numbers_sort(double *numbers, size_t count)
{
    if (count > 1) {
        qsort(numbers, count, sizeof *numbers, compare_numbers);
    }
}

double numbers_percentile(double *numbers, size_t count, double share)
{
    numbers_sort(numbers, count);
    return count > 0 ? numbers[rank_index(count, share)] : 0;
}

double numbers_median(double *numbers, size_t count)
{
    numbers_sort(numbers, count);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

uint64_t greatest_common_divisor(uint64_t one, uint64_t other)
{
    while (other != 0) {
        uint64_t rest = one % other;
        one = other;
        other = rest;
    }
    return one;
}
