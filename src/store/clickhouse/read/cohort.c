#include "store/clickhouse/read/cohort.h"

static uint32_t find_likeness(struct intern_table *likenesses, const struct strand *strand,
                              int64_t factor)
{
    byte_list likeness = {0};
    row_add_number(&likeness, (uint64_t)factor);
    words_add(&likeness, strand->blind_spot);
    words_add(&likeness, strand->default_type);
    ARRAY_EACH (type, strand->types) {
        words_add(&likeness, type->name);
        words_add(&likeness, type->unit);
    }
    uint32_t id = intern_add(likenesses, likeness.items, likeness.count);
    ARRAY_FREE(likeness);
    return id;
}

static void set_aside(struct reading *reading, const struct cohort *cohort, bool is_set_aside)
{
    ARRAY_EACH (member, cohort->members) {
        reading->members.items[*member - reading->members.items].is_set_aside = is_set_aside;
    }
}

bool cohorts_visit(struct reading *reading, const char *type,
                   bool (*visit)(void *context, const struct cohort *cohort), void *context)
{
    struct intern_table likenesses = {0};
    ARRAY(struct cohort) cohorts = {0};
    ARRAY_EACH (member, reading->members) {
        member->is_set_aside = true;
        struct cohort own = {.type = SIZE_MAX, .factor = member->strand->types.count > 0};
        if (type != NULL) {
            own.type = strand_find_type(member->strand, type);
            own.factor = lineage_find_factor(member->lineage, member->strand, own.type,
                                             reading->read.warnings);
        }
        if (own.factor == 0) {
            continue;
        }
        uint32_t place = find_likeness(&likenesses, member->strand, own.factor);
        if (place >= cohorts.count) {
            ARRAY_PUSH(cohorts, own);
        }
        ARRAY_PUSH(cohorts.items[place].members, member);
    }
    bool success = true;
    ARRAY_EACH (cohort, cohorts) {
        set_aside(reading, cohort, false);
        success = success && visit(context, cohort);
        set_aside(reading, cohort, true);
        ARRAY_FREE(cohort->members);
    }
    ARRAY_FREE(cohorts);
    intern_free(&likenesses);
    return success;
}
