// Converts to .corecast, which keeps each input whole and apart.
#include "cli/common/inputs.h"
#include "cli/common/output.h"
#include "cli/common/spool.h"
#include "cli/profiles/conversion.h"
#include "formats/corecast/archive.h"
#include "formats/corecast/reader.h"
#include "formats/corecast/table_bytes.h"
#include "query/sieve.h"
#include "query/window.h"

// Copies the file if it is .corecast already, and says whether it was.
static bool try_copy(struct archive *archive, const char *path, bool *is_copied,
                     struct error *error)
{
    struct input *input = input_open(path, NULL, error);
    struct text head;
    bool good = input != NULL && input_peek(input, ENVELOPE_HEADER_SIZE, &head, error);
    *is_copied = good && corecast_detect(head);
    good = good && (!*is_copied || archive_copy(archive, input, error));
    input_close(input);
    return good;
}

// A recording is read twice: for its samples with all their events and labels, and as a timeline.
// One that gives no timeline, such as one of page faults, is still a profile.
static bool add_spooled(struct archive *archive, struct profile *profile, const struct spool *spool,
                        struct error *error)
{
    bool is_copied = false;
    spool_rewind(spool);
    bool good = try_copy(archive, spool->path, &is_copied, error);
    if (!good || is_copied) {
        return good;
    }
    const char *path = spool->path;
    word_list paths = {&path, 1, 1};
    struct sample_sink sink = archive_sink(archive);
    spool_rewind(spool);
    if (!inputs_stream(profile, &paths, &sink, error)) {
        return false;
    }
    struct error fault;
    spool_rewind(spool);
    if (archive_wants_timelines(archive) && !inputs_read(profile, &paths, NULL, &fault)) {
        notes_add(&profile->warnings, "Only the samples were kept, as there is no timeline: %s.",
                  fault.cause);
    }
    return archive_commit(archive, error);
}

static bool add_whole(struct archive *archive, struct profile *profile, const word_list *paths,
                      struct error *error)
{
    bool good = true;
    for (size_t index = 0; good && index < paths->count; index++) {
        struct spool spool;
        good = spool_open(&spool, paths->items[index], error) &&
               add_spooled(archive, profile, &spool, error);
        spool_close(&spool);
    }
    return good;
}

static bool add_selected(struct archive *archive, struct profile *profile,
                         const struct convert_arguments *arguments, const struct excerpt *excerpt,
                         struct conversion *result, struct error *error)
{
    struct selection selection =
        excerpt != NULL ? excerpt->selection : arguments->profile.selection;
    selection.type = arguments->profile.selection.type != NULL ? selection.type : NULL;
    struct sample_request request = {.type = selection.type, .keeps_times = true};
    struct sieve_options options = {.selection = &selection};
    struct sieve *sieve = sieve_new(&profile->dictionary, options, archive_sink(archive));
    struct sample_sink sink = sieve_sink(sieve);
    struct sieve_account account;
    bool good =
        (excerpt != NULL ? excerpt_stream(excerpt, excerpt->scope.read.range, request, &sink, error)
                         : inputs_stream(profile, &arguments->line->operands, &sink, error)) &&
        sieve_finish(sieve, &account, &profile->warnings, error) && archive_commit(archive, error);
    if (good && (excerpt != NULL || account.met_recording)) {
        notes_add(&result->losses, "any scheduler events, cgroup readings and spans of the "
                                   "recordings, as a selection keeps only samples");
    }
    sieve_free(sieve);
    return good;
}

static bool is_selective(const struct selection *selection)
{
    return selection->type != NULL || selection->matchers.count > 0 ||
           window_is_bounded(&(struct time_window){.selection = selection});
}

struct type_lister {
    struct dictionary *dictionary;
    struct conversion *result;
    struct source_summary summary;
};

static bool lister_begin(void *context, const struct sample_source *source, struct error *error)
{
    (void)error;
    struct type_lister *lister = context;
    summary_begin(&lister->summary, source, lister->dictionary);
    return true;
}

static void lister_add(void *context, const struct labelled_sample *sample)
{
    summary_add(&((struct type_lister *)context)->summary, sample);
}

// Sources stay apart in the file, so each lists its own types.
static bool lister_end(void *context, const struct sample_source *source, struct error *error)
{
    (void)source;
    (void)error;
    struct type_lister *lister = context;
    ARRAY_EACH (type, lister->summary.types) {
        ARRAY_PUSH(lister->result->types,
                   (struct converted_type){dictionary_string(lister->dictionary, type->name),
                                           dictionary_string(lister->dictionary, type->unit),
                                           type->total});
    }
    summary_free(&lister->summary);
    return true;
}

// The totals come from the bytes themselves, so a file that doesn't read back is never written.
static bool list_types(struct profile *profile, struct text bytes, struct conversion *result,
                       struct error *error)
{
    note_list repeated = {0};
    struct type_lister lister = {.dictionary = &profile->dictionary, .result = result};
    struct sample_sink sink = {lister_begin, lister_add, lister_end, &lister};
    bool good =
        corecast_stream_bytes(bytes, result->output, &profile->dictionary, &sink, &repeated, error);
    summary_free(&lister.summary);
    notes_free(&repeated);
    return good;
}

static void write_bytes(FILE *out, const void *context)
{
    const struct text *bytes = context;
    fwrite(bytes->start, 1, bytes->size, out);
}

bool convert_archive(struct profile *profile, const struct convert_arguments *arguments,
                     const struct excerpt *excerpt, struct conversion *result, struct error *error)
{
    if (!inputs_read(profile, &(word_list){0}, &arguments->spans, error)) {
        return false;
    }
    struct archive *archive = archive_new(profile);
    struct text bytes;
    bool good = excerpt != NULL || is_selective(&arguments->profile.selection)
                    ? add_selected(archive, profile, arguments, excerpt, result, error)
                    : add_whole(archive, profile, &arguments->line->operands, error);
    good = good && archive_finish(archive, &bytes, error) &&
           list_types(profile, bytes, result, error) &&
           output_send(arguments->output, write_bytes, &bytes, &result->bytes, error);
    archive_free(archive);
    return good;
}
