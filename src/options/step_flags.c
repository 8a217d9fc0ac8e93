#include "options/step_flags.h"

#define LONGEST_STEP (366 * DAY)

bool step_flag_step(void *target, const char *value)
{
    int64_t *step = &((struct step_arguments *)target)->step;
    return flag_parse_duration(value, SECOND, LONGEST_STEP, step) && *step % SECOND == 0;
}

bool step_flag_function(void *target, const char *value)
{
    ARRAY_PUSH(((struct step_arguments *)target)->functions, value);
    return value[0] != '\0';
}

bool step_flag_sort(void *target, const char *value)
{
    bool is_total = strcmp(value, "total") == 0;
    ((struct step_arguments *)target)->ranks_by_total = is_total;
    return is_total || strcmp(value, "self") == 0;
}

bool step_flag_rows(void *target, const char *value)
{
    return flag_parse_count(value, HISTORY_FUNCTION_LIMIT,
                            &((struct step_arguments *)target)->profile.rows);
}

struct history_options step_arguments_history(const struct step_arguments *arguments)
{
    return (struct history_options){arguments->step, arguments->functions, arguments->profile.rows,
                                    arguments->ranks_by_total, &arguments->profile.shape};
}

void step_arguments_free(struct step_arguments *arguments)
{
    ARRAY_FREE(arguments->functions);
    profile_arguments_free(&arguments->profile);
}
