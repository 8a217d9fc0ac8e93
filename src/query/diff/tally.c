#include "query/diff/tally.h"

// The squares of weights with an exponential spread come to twice that of their mean.
#define MOST_UNEVENNESS 2

struct name_place {
    uint32_t function; // plus one
    uint32_t stack;    // the last that had it, plus one
};

static void cast_add(struct cast *cast, struct name_place *places,
                     const struct dictionary *dictionary, uint32_t stack)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(dictionary, stack, &depth);
    size_t first = cast->lists.count;
    for (size_t level = 0; level < depth; level++) {
        uint32_t name = dictionary_frame(dictionary, frames[level])->function;
        struct name_place *place = &places[name];
        if (place->function == 0) {
            ARRAY_PUSH(cast->functions, (struct cast_member){.name = name});
            place->function = (uint32_t)cast->functions.count;
        }
        if (place->stack != stack + 1) {
            place->stack = stack + 1;
            cast->functions.items[place->function - 1].stacks++;
            ARRAY_PUSH(cast->lists, place->function - 1);
        }
    }
    cast->stacks[stack] = (struct cast_stack){first, cast->lists.count - first};
}

struct cast cast_find(const struct footing *footing, const struct dictionary *dictionary)
{
    struct cast cast = {.stacks = NEW(struct cast_stack, dictionary->stacks.entries.count)};
    struct name_place *places = NEW(struct name_place, dictionary->strings.entries.count);
    ARRAY_RESERVE(cast.functions, 1);
    for (int side = 0; side < DIFF_SIDES; side++) {
        ARRAY_EACH (profile, footing->sides[side].profiles) {
            ARRAY_EACH (sum, profile->sums->stacks) {
                if (cast.stacks[sum->stack].count == 0) {
                    cast_add(&cast, places, dictionary, sum->stack);
                }
            }
        }
    }
    free(places);
    return cast;
}

void cast_free(struct cast *cast)
{
    ARRAY_FREE(cast->functions);
    free(cast->stacks);
    ARRAY_FREE(cast->lists);
}

// What one profile has of something, before it is footed.
struct portion {
    bool is_touched;
    int64_t value;
    double counting;
    int64_t yardstick_value; // the part of it that is in the yardstick
    double yardstick_counting;
};

struct tallier {
    const struct cast *cast;
    const bool *yardstick;
    bool is_relative;
    struct portion *portions; // as the tallies
    ARRAY(size_t) touched;
};

static void portion_add(struct portion *portion, const struct portion *more)
{
    portion->is_touched = true;
    portion->value += more->value;
    portion->counting += more->counting;
    portion->yardstick_value += more->yardstick_value;
    portion->yardstick_counting += more->yardstick_counting;
}

static void tallier_touch(struct tallier *tallier, size_t index, const struct portion *more)
{
    if (!tallier->portions[index].is_touched) {
        ARRAY_PUSH(tallier->touched, index);
    }
    portion_add(&tallier->portions[index], more);
}

// Fills the portions, and returns that of the whole profile.
static struct portion tallier_divide(struct tallier *tallier, const struct stack_sums *sums)
{
    struct portion whole = {0};
    ARRAY_EACH (sum, sums->stacks) {
        struct cast_stack stack = tallier->cast->stacks[sum->stack];
        const uint32_t *functions = &tallier->cast->lists.items[stack.first];
        double value = (double)sum->value;
        struct portion portion = {
            .value = sum->value,
            .counting = sum->count > 0 ? value * value / (double)sum->count : 0,
        };
        if (tallier->yardstick == NULL || tallier->yardstick[functions[0]]) {
            portion.yardstick_value = portion.value;
            portion.yardstick_counting = portion.counting;
        }
        portion_add(&whole, &portion);
        tallier_touch(tallier, tally_index(functions[0], DIFF_SELF), &portion);
        for (size_t index = 0; index < stack.count; index++) {
            tallier_touch(tallier, tally_index(functions[index], DIFF_TOTAL), &portion);
        }
    }
    return whole;
}

// Samples of unlike weight, such as waits, are noisier than their number says. How much they
// differ within a stack isn't known, so it is taken to be as much as between stacks.
static double unevenness_of(const struct stack_sums *sums, const struct portion *whole)
{
    double total = (double)sums->total;
    return total > 0
               ? CLAMP(whole->counting * (double)sums->count / (total * total), 1, MOST_UNEVENNESS)
               : 1;
}

// `absent` gathers what a function has from the profiles that it is not in. Each function's
// moments get only how they differ from that, so a profile costs nothing for those it lacks.
static void tallier_add(struct tallier *tallier, struct tallies *tallies, enum diff_side_index side,
                        const struct footed_profile *profile, struct moments *absent)
{
    struct portion whole = tallier_divide(tallier, profile->sums);
    long double weight = footed_weight(profile);
    double counting_weight = (double)(weight * weight) * unevenness_of(profile->sums, &whole);
    double usual =
        tallier->is_relative ? (double)(weight * whole.yardstick_value) : profile->exposure;
    tallies->profiles[side] += usual > 0;
    absent->exposure += usual;
    absent->exposure_squares += usual * usual;
    absent->rest_counting += counting_weight * whole.yardstick_counting;

    tallier_touch(tallier, tallies->count, &whole);
    ARRAY_EACH (index, tallier->touched) {
        struct portion *portion = &tallier->portions[*index];
        struct moments *moments = &tallies->items[*index].sides[side];
        double value = (double)(weight * portion->value);
        double more = tallier->is_relative
                          ? (double)(weight * (portion->value - portion->yardstick_value))
                          : 0;
        moments->value += weight * portion->value;
        moments->exposure += more;
        moments->value_squares += value * value;
        moments->products += value * (usual + more);
        moments->exposure_squares += more * (2 * usual + more);
        moments->counting += counting_weight * portion->counting;
        moments->rest_counting -= counting_weight * portion->yardstick_counting;
        *portion = (struct portion){0};
    }
    tallier->touched.count = 0;
}

struct tallies tallies_find(const struct footing *footing, const struct cast *cast,
                            const bool *yardstick)
{
    // One more than `count` holds the whole.
    size_t count = cast->functions.count * DIFF_PARTS;
    struct tallies tallies = {.items = NEW(struct tally, count + 1), .count = count};
    struct tallier tallier = {
        .cast = cast,
        .yardstick = yardstick,
        .is_relative = footing->mode == DIFF_RELATIVE,
        .portions = NEW(struct portion, count + 1),
    };
    for (int side = 0; side < DIFF_SIDES; side++) {
        struct moments absent = {0};
        ARRAY_EACH (profile, footing->sides[side].profiles) {
            tallier_add(&tallier, &tallies, side, profile, &absent);
        }
        for (size_t index = 0; index <= count; index++) {
            struct moments *moments = &tallies.items[index].sides[side];
            moments->exposure += absent.exposure;
            moments->exposure_squares += absent.exposure_squares;
            moments->rest_counting += absent.rest_counting;
        }
    }
    tallies.whole = tallies.items[count];
    free(tallier.portions);
    ARRAY_FREE(tallier.touched);
    return tallies;
}

void tallies_free(struct tallies *tallies)
{
    free(tallies->items);
}
