// Converts to another program's format.
#include "cli/common/inputs.h"
#include "cli/common/output.h"
#include "cli/profiles/conversion.h"
#include "report/profiles/export.h"

struct files {
    struct profile *profile;
    const word_list *paths;
};

static bool files_stream(const void *context, const struct sample_sink *sink, struct error *error)
{
    const struct files *files = context;
    return inputs_stream(files->profile, files->paths, sink, error);
}

bool convert_export(struct profile *profile, const struct convert_arguments *arguments,
                    const struct excerpt *excerpt, struct conversion *result, struct error *error)
{
    const struct selection *selection = &arguments->profile.selection;
    struct files files = {profile, &arguments->line->operands};
    struct export_options options = {arguments->writer, selection,
                                     arguments->times,  arguments->line->operands.count > 1,
                                     files_stream,      &files};
    struct export export;
    bool good = excerpt != NULL ? export_excerpt(&export, excerpt, selection->type,
                                                 arguments->writer, arguments->times, result, error)
                                : export_build(&export, &options, &profile->dictionary,
                                               &profile->warnings, result, error);
    good = good && output_send(arguments->output, export_write, &export, &result->bytes, error);
    export_free(&export);
    return good;
}
