#include "cli/profiles/diff_inputs.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "cli/common/inputs.h"
#include "cli/common/output.h"
#include "query/diff/requests.h"
#include "query/window.h"

typedef ARRAY(char *) path_list;

// One side's part of what was read.
struct side {
    const char *name;
    const struct side_arguments *arguments;
    struct stack_sums *sums;
    const struct intake_facts *facts;
    size_t count;
};

static bool path_is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool path_is_empty_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size == 0;
}

// In the order of their names, without hidden files and other folders.
static bool folder_list(path_list *paths, const char *folder, struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) {
        return error_set(error, "Check its permissions.", "%s: %s", folder, strerror(errno));
    }
    size_t before = paths->count;
    const char *slash = text_ends_with(text_of(folder), "/") ? "" : "/";
    for (int index = 0; index < count; index++) {
        char *path = memory_format("%s%s%s", folder, slash, entries[index]->d_name);
        if (entries[index]->d_name[0] == '.' || path_is_folder(path)) {
            free(path);
        } else {
            ARRAY_PUSH(*paths, path);
        }
        free(entries[index]);
    }
    free(entries);
    return paths->count > before || error_set(error, "Give the folder that holds the profiles.",
                                              "%s: there are no files in it", folder);
}

// A file that came twice would pass for two runs that agree perfectly.
static bool paths_check(const path_list *paths, const struct diff_arguments *arguments,
                        struct error *error)
{
    struct intern_table seen = {0};
    bool good = true;
    ARRAY_EACH (path, *paths) {
        struct stat status;
        good = good && output_spares(arguments->output, *path, error);
        if (good && strcmp(*path, "-") != 0 && stat(*path, &status) == 0) {
            uint64_t key[] = {status.st_dev, status.st_ino};
            size_t known = seen.entries.count;
            good = intern_add(&seen, key, sizeof key) == known ||
                   error_set(error, "Give each run once.", "%s is on one side twice", *path);
        }
    }
    intern_free(&seen);
    return good;
}

static bool side_stream(struct intake *intake, struct profile *profile, const word_list *given,
                        const struct diff_arguments *arguments, size_t *count, struct error *error)
{
    path_list paths = {0};
    bool good = true;
    ARRAY_EACH (path, *given) {
        if (path_is_folder(*path)) {
            good = good && folder_list(&paths, *path, error);
        } else {
            ARRAY_PUSH(paths, memory_format("%s", *path));
        }
    }
    good = good && paths_check(&paths, arguments, error);
    struct sample_sink sink = intake_sink(intake);
    ARRAY_EACH (path, paths) {
        const char *name = *path;
        // Among several, an empty file is more likely a run that failed, and is refused.
        bool is_empty_side = paths.count == 1 && path_is_empty_file(name);
        good = good &&
               (is_empty_side || inputs_stream(profile, &(word_list){&name, 1, 1}, &sink, error));
        if (good) {
            intake_close_profile(intake, name);
        }
        free(*path);
    }
    *count = paths.count;
    ARRAY_FREE(paths);
    return good;
}

static bool check_value_count(const struct side *side, size_t values, const char *what,
                              struct error *error)
{
    return values <= 1 || values == side->count ||
           error_set(error, "Give one for the whole side, or one for each profile.",
                     "%s has %zu profile(s), and %zu %s", side->name, side->count, values, what);
}

// One profile's part of what is given for the whole side. The parts add up exactly.
static uint64_t part_of(uint64_t whole, size_t index, size_t count)
{
    return whole / count + (index < whole % count);
}

static bool durations_apply(const struct side *side, struct error *error)
{
    size_t values = side->arguments->durations.count;
    if (!check_value_count(side, values, "durations", error)) {
        return false;
    }
    for (size_t index = 0; values > 0 && index < side->count; index++) {
        const int64_t *given = side->arguments->durations.items;
        side->sums[index].length =
            values > 1 ? given[index] : (int64_t)part_of(given[0], index, side->count);
    }
    return true;
}

// Each profile gets the requests that started while it ran. False, with no error, if a profile
// has no tie to the date.
static bool requests_place(const struct side *side, const integer_list *starts)
{
    for (size_t index = 0; index < side->count; index++) {
        if (!side->facts[index].wall_clock) {
            return false;
        }
        side->sums[index].requests = served_within(starts, side->facts[index].watched);
    }
    return true;
}

static bool requests_divide(const struct side *side, uint64_t requests, struct error *error)
{
    for (size_t index = 0; index < side->count; index++) {
        side->sums[index].requests = part_of(requests, index, side->count);
    }
    return requests >= side->count ||
           error_set(error, "Give the number that all its profiles served together.",
                     "%s has fewer requests than profiles", side->name);
}

static bool starts_apply(const struct side *side, const integer_list *starts, const char *path,
                         const struct selection *selection, note_list *warnings,
                         struct error *error)
{
    if (requests_place(side, starts)) {
        bool good = true;
        for (size_t index = 0; index < side->count; index++) {
            good &= side->sums[index].requests > 0;
        }
        return good || error_set(error, "Give the spans of the same run, or a number.",
                                 "%s: none of its requests started while a profile of %s ran", path,
                                 side->name);
    }
    if (window_is_bounded(&(struct time_window){.selection = selection})) {
        return error_set(error, "Give a number, or leave out --from and --to.",
                         "%s: %s has no tie to the date, so a part of the spans can't be picked",
                         path, side->name);
    }
    notes_add(warnings, "%s has no tie to the date, so all %zu requests in %s are counted.",
              side->name, starts->count, path);
    return requests_divide(side, starts->count, error);
}

static bool requests_read(const struct side *side, const char *value,
                          const struct diff_arguments *arguments, note_list *warnings,
                          struct error *error)
{
    uint64_t number = 0;
    if (diff_whole_number(value, &number)) {
        return requests_divide(side, number, error);
    }
    struct profile *spans = profile_new();
    integer_list starts = {0};
    bool good = inputs_read(spans, &(word_list){0}, &(word_list){&value, 1, 1}, error);
    if (good && !served_list(&starts, spans, arguments->service, error)) {
        good = error_set(error, error->remedy, "%s: %s", value, error->cause);
    }
    good = good && starts_apply(side, &starts, value, &arguments->choices.profile.selection,
                                warnings, error);
    ARRAY_EACH (warning, spans->warnings) {
        notes_add(warnings, "%s", *warning);
    }
    ARRAY_FREE(starts);
    profile_free(spans);
    return good;
}

static bool requests_apply(const struct side *side, const struct diff_arguments *arguments,
                           note_list *warnings, struct error *error)
{
    const word_list *values = &side->arguments->requests;
    bool good = check_value_count(side, values->count, "counts of requests", error);
    for (size_t index = 0; good && index < values->count; index++) {
        struct side part = *side;
        part.sums += index;
        part.facts += index;
        part.count = values->count > 1 ? 1 : side->count;
        good = requests_read(&part, values->items[index], arguments, warnings, error);
    }
    return good;
}

bool diff_inputs_read(struct diff_inputs *inputs, struct profile *profile,
                      const struct diff_arguments *arguments, struct error *error)
{
    *inputs = (struct diff_inputs){0};
    struct intake *intake = intake_new(&profile->dictionary, &arguments->choices.profile.selection);
    bool good = true;
    for (int index = 0; good && index < DIFF_SIDES; index++) {
        good = side_stream(intake, profile, &arguments->sides[index].paths, arguments,
                           &inputs->sides[index].count, error);
    }
    good = good && intake_finish(intake, &inputs->read, &profile->warnings, error);
    intake_free(intake);

    size_t first = 0;
    for (int index = 0; good && index < DIFF_SIDES; index++) {
        struct diff_input *input = &inputs->sides[index];
        struct side side = {diff_side_name(index), &arguments->sides[index],
                            &inputs->read.sums[first], &inputs->read.facts[first], input->count};
        input->profiles = side.sums;
        input->periods = &inputs->read.periods[first];
        first += input->count;
        good = durations_apply(&side, error) &&
               requests_apply(&side, arguments, &profile->warnings, error);
    }
    return good;
}
