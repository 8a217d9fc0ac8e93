#include "cli/common/inputs.h"

#include "cli/common/output.h"
#include "cli/common/progress_bar.h"
#include "formats/formats.h"
#include "symbols/local_namer.h"

bool inputs_check(const word_list *files, const word_list *more, const char *output,
                  struct error *error)
{
    size_t count = files->count + (more != NULL ? more->count : 0);
    size_t dashes = 0;
    for (size_t index = 0; index < count; index++) {
        const char *path =
            index < files->count ? files->items[index] : more->items[index - files->count];
        dashes += strcmp(path, "-") == 0;
        if (!output_spares(output, path, error)) {
            return false;
        }
    }
    return dashes <= 1 || error_set(error, "Save one of the inputs to a file, and name that.",
                                    "standard input ('-') can be read only once");
}

bool inputs_read(struct profile *profile, const word_list *files, const word_list *spans,
                 struct error *error)
{
    struct progress_bar bar;
    progress_bar_start(&bar);
    struct read_options options = {.progress = &bar.progress, .namer = &local_namer};
    bool good = true;
    ARRAY_EACH (path, *files) {
        good = good && formats_read_file(profile, *path, &options, error);
    }
    for (size_t index = 0; spans != NULL && index < spans->count; index++) {
        good = good && formats_read_spans(profile, spans->items[index], &options, error);
    }
    formats_finish(profile);
    progress_bar_clear(&bar);
    return good;
}

bool inputs_read_spans(struct profile **profile, const word_list *files, struct error *error)
{
    *profile = files->count > 0 ? profile_new() : NULL;
    return *profile == NULL || inputs_read(*profile, &(word_list){0}, files, error);
}

bool inputs_stream(struct profile *profile, const word_list *files, const struct sample_sink *sink,
                   struct error *error)
{
    struct progress_bar bar;
    progress_bar_start(&bar);
    struct read_options options = {.progress = &bar.progress, .namer = &local_namer};
    bool good = true;
    ARRAY_EACH (path, *files) {
        good = good && formats_stream_samples(profile, *path, sink, &options, error);
    }
    progress_bar_clear(&bar);
    return good;
}

bool inputs_sum(struct profile *profile, const word_list *files, const struct selection *selection,
                struct stack_sums *sums, struct error *error)
{
    *sums = (struct stack_sums){0};
    struct summer *summer = summer_new(&profile->dictionary, selection);
    struct sample_sink sink = summer_sink(summer);
    bool good = inputs_stream(profile, files, &sink, error) &&
                summer_finish(summer, sums, &profile->warnings, error);
    summer_free(summer);
    return good;
}
