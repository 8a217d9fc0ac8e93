// The work of corecast convert, once its arguments are known.
#pragma once

#include "cli/common/command_line.h"
#include "formats/writer.h"
#include "options/profile_flags.h"
#include "profile/profile.h"
#include "report/profiles/conversion.h"

struct convert_arguments {
    struct profile_arguments profile;
    word_list spans;
    const char *output;
    const char *format;
    const struct format_writer *writer; // NULL for .corecast
    const char *misplaced_format;       // given to --to
    bool times;
    const struct command_line *line;
};

// Each reads the files, or the excerpt if there is one, writes the output, and fills in the result.
bool convert_export(struct profile *profile, const struct convert_arguments *arguments,
                    const struct excerpt *excerpt, struct conversion *result, struct error *error);
bool convert_archive(struct profile *profile, const struct convert_arguments *arguments,
                     const struct excerpt *excerpt, struct conversion *result, struct error *error);
