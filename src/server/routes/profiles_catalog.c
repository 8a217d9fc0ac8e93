// The routes that say what there is to ask about. Finding nothing is no failure here.
#include "report/profiles/catalog.h"
#include "server/routes/profiles.h"

#define USUAL_SERIES 1000
#define LISTED_SERIES_LIMIT 20000

static bool read_rows(void *target, const char *value)
{
    return flag_parse_count(value, LISTED_SERIES_LIMIT,
                            &((struct profile_arguments *)target)->rows);
}

enum catalog_part {
    CATALOG_SERVICES,
    CATALOG_SERIES,
    CATALOG_LABELS,
};

static json_t *catalog_document(enum catalog_part part, const struct excerpt *excerpt, size_t rows)
{
    const series_list *list = &excerpt->scope.series;
    const note_list *warnings = excerpt->reader.warnings;
    if (part == CATALOG_SERIES) {
        return report_series_document(list, rows, warnings);
    }
    return part == CATALOG_SERVICES ? report_services_document(list, warnings)
                                    : report_labels_document(list, warnings);
}

static bool catalog_reply(struct call *call, struct question_form form, enum catalog_part part,
                          struct error *error)
{
    // Unless it is given, the range is all of time.
    struct profile_arguments arguments = {.selection.to = {BOUND_SINCE_EPOCH, INT64_MAX},
                                          .rows = USUAL_SERIES};
    struct question question;
    struct excerpt excerpt = {0};
    bool good = question_read(&question, call, form, &arguments, error) &&
                excerpt_find(&excerpt, &question.reader, &question.query, error);
    if (good) {
        question_reply(call, catalog_document(part, &excerpt, arguments.rows));
    }
    excerpt_free(&excerpt);
    question_close(&question);
    profile_arguments_free(&arguments);
    return good;
}

static const struct flag range_flags[] = {RANGE_FLAGS};

bool route_services(struct call *call, struct error *error)
{
    return catalog_reply(call, QUESTION_FORM(range_flags, INT64_MAX), CATALOG_SERVICES, error);
}

bool route_series(struct call *call, struct error *error)
{
    static const struct flag flags[] = {RANGE_FLAGS,
                                        {"rows", 0, "a whole number from 1 to 20000", read_rows}};
    return catalog_reply(call, QUESTION_FORM(flags, INT64_MAX), CATALOG_SERIES, error);
}

bool route_labels(struct call *call, struct error *error)
{
    return catalog_reply(call, QUESTION_FORM(range_flags, INT64_MAX), CATALOG_LABELS, error);
}
