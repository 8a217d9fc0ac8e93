#include "formats/corecast/callees.h"

static uint32_t list_of(struct callees *callees, uint32_t frame)
{
    uint32_t list = intern_add(&callees->callers, &frame, sizeof frame);
    if (list == callees->firsts.count) {
        ARRAY_PUSH(callees->firsts, 0);
    }
    return list;
}

void callees_return(struct callees *callees, size_t shared)
{
    if (callees->path.count == 0) {
        ARRAY_PUSH(callees->path, list_of(callees, NO_ID));
    }
    callees->path.count = shared + 1;
}

uint8_t callees_find(const struct callees *callees, uint32_t frame)
{
    uint32_t next = callees->firsts.items[ARRAY_LAST(callees->path)];
    for (uint8_t place = 1; next != 0 && place <= CALLEE_LIMIT; place++) {
        if (callees->all.items[next - 1].frame == frame) {
            return place;
        }
        next = callees->all.items[next - 1].next;
    }
    return 0;
}

// It must be in no list.
static void enter(struct callees *callees, uint32_t number)
{
    uint32_t *first = &callees->firsts.items[ARRAY_LAST(callees->path)];
    struct callee *callee = &callees->all.items[number - 1];
    callee->next = *first;
    *first = number;
    ARRAY_PUSH(callees->path, callee->list);
}

uint32_t callees_recall(struct callees *callees, uint8_t place)
{
    uint32_t *link = &callees->firsts.items[ARRAY_LAST(callees->path)];
    for (; *link != 0 && place > 1; place--) {
        link = &callees->all.items[*link - 1].next;
    }
    uint32_t number = *link;
    if (number == 0) {
        return NO_ID;
    }
    *link = callees->all.items[number - 1].next;
    enter(callees, number);
    return callees->all.items[number - 1].frame;
}

void callees_add(struct callees *callees, uint32_t frame)
{
    ARRAY_PUSH(callees->all, (struct callee){frame, list_of(callees, frame), 0});
    enter(callees, (uint32_t)callees->all.count);
}

void callees_free(struct callees *callees)
{
    intern_free(&callees->callers);
    ARRAY_FREE(callees->firsts);
    ARRAY_FREE(callees->all);
    ARRAY_FREE(callees->path);
}
