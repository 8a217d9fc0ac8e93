#include "report/flame/colours.h"

#include <math.h>

#include "report/flame/package.h"
#include "report/text/figures.h"

#define MORE_HUE 10
#define LESS_HUE 208

const double colour_steps[COLOUR_STEP_COUNT] = {0.25, 1, 2.5, 5, 10, 20};

static const struct short_text neutral = {"#dcdfe2"};

static struct short_text colour_of(int hue, int saturation, int lightness)
{
    return figure_format("hsl(%d,%d%%,%d%%)", hue, saturation, lightness);
}

struct short_text colour_of_difference(double percent)
{
    int step = 0;
    while (step < COLOUR_STEP_COUNT && fabs(percent) >= colour_steps[step]) {
        step++;
    }
    return step == 0 ? neutral
                     : colour_of(percent > 0 ? MORE_HUE : LESS_HUE, 34 + 10 * step, 91 - 4 * step);
}

static double scaled(const struct flame *flame, const struct flame_node *node, size_t side)
{
    return (double)node->total[side] * flame->sides[side].scale;
}

struct short_text colour_of_node(const struct flame *flame, const struct flame_node *node)
{
    static const char *const packages[] = {"#a5cdef", "#f2bf96", "#a1d4c1", "#e9d38f", "#c6bee5",
                                           "#e8b2a7", "#a4d8e2", "#e4bed2", "#bfd8a7", "#acbde9"};
    if (flame->side_count > 1) {
        const struct flame_node *root = flame->callees.items;
        double whole =
            (fabs(scaled(flame, root, FLAME_NEW)) + fabs(scaled(flame, root, FLAME_BASE))) / 2;
        double difference = scaled(flame, node, FLAME_NEW) - scaled(flame, node, FLAME_BASE);
        return colour_of_difference(whole > 0 ? 100 * difference / whole : 0);
    }
    if (node->function < 0) {
        return neutral;
    }
    const char *name = flame->functions.items[node->function].name;
    return figure_format("%s", packages[package_hash(name) % COUNT_OF(packages)]);
}
