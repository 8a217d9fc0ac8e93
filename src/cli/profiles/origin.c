#include "cli/profiles/origin.h"

#include "cli/common/inputs.h"

bool origin_check(const struct command_line *line, const struct profile_arguments *arguments,
                  struct error *error)
{
    if (line->connection.server == NULL) {
        if (arguments->select != NULL || arguments->weight != 0) {
            return error_set(error, "Add --server URL. In files, --where picks samples by label.",
                             "--select and --weight pick among a server's profiles");
        }
        return profile_arguments_check(arguments, error) && command_line_need_files(line, error);
    }
    if (line->operands.count > 0) {
        return error_set(error, "Give files or --server. A selector goes after --select.",
                         "'%s' can't be read together with a server", line->operands.items[0]);
    }
    struct range_query query;
    return profile_arguments_query(arguments, HOUR, &query, error);
}

bool origin_open(struct origin *origin, struct profile *profile,
                 const struct connection_arguments *connection,
                 const struct profile_arguments *arguments, int64_t usual_length,
                 struct error *error)
{
    *origin = (struct origin){0};
    progress_bar_start(&origin->bar);
    if (!profile_arguments_query(arguments, usual_length, &origin->query, error)) {
        return false;
    }
    origin->reader =
        (struct reader){connection_open_store(connection, error), &origin->bar.progress,
                        &profile->dictionary, &profile->warnings};
    return origin->reader.store != NULL;
}

void origin_close(struct origin *origin)
{
    progress_bar_clear(&origin->bar);
    store_close(origin->reader.store);
}

bool origin_sum(struct profile *profile, const struct command_line *line,
                const struct profile_arguments *arguments, struct stack_sums *sums,
                struct error *error)
{
    if (line->connection.server == NULL) {
        return inputs_sum(profile, &line->operands, &arguments->selection, sums, error);
    }
    *sums = (struct stack_sums){0};
    struct origin origin;
    struct excerpt excerpt = {0};
    bool good = origin_open(&origin, profile, &line->connection, arguments, HOUR, error) &&
                excerpt_open(&excerpt, &origin.reader, &origin.query, error) &&
                excerpt_sum(&excerpt, sums, error);
    excerpt_free(&excerpt);
    origin_close(&origin);
    return good;
}
