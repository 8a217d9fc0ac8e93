#include "cli/upload/view_files.h"

#include "base/calendar.h"
#include "base/units.h"
#include "cli/common/spool.h"
#include "cli/upload/upload_pieces.h"
#include "symbols/local_namer.h"

// Spans further from a profile than this would only stretch the page's range.
#define SPAN_MARGIN (5 * SECOND)

struct file {
    const char *path;
    const char *service;
    struct contents contents; // kept only for a file of spans
    struct interval extent;   // of a profile; else empty
};
typedef ARRAY(struct file) file_list;

// Its folders are left out, unless another file has the same name.
static const char *choose_service(const word_list *paths, const char *path)
{
    ARRAY_EACH (other, *paths) {
        if (strcmp(*other, path) != 0 && strcmp(basename(*other), basename(path)) == 0) {
            return path;
        }
    }
    return strcmp(path, "-") == 0 ? "stdin" : basename(path);
}

static bool file_read(struct file *file, struct upload_sender *sender, struct error *error)
{
    struct spool spool;
    bool success = spool_open(&spool, file->path, error);
    const char *path = strcmp(file->path, "-") == 0 ? "/dev/stdin" : spool.path;
    struct read_options options = {.progress = sender->progress, .namer = &local_namer};
    options.format = success ? formats_identify(path, NULL, error) : NULL;
    file->contents.profile = profile_new();
    success = options.format != NULL && contents_read(&file->contents, path, options, error);
    ARRAY_EACH (warning, file->contents.profile->warnings) {
        notes_add(&sender->warnings, "%s", *warning);
    }
    spool_close(&spool);
    return success;
}

static void file_release(struct file *file)
{
    contents_free(&file->contents);
    profile_free(file->contents.profile);
    file->contents = (struct contents){0};
}

static bool send_profile(struct upload_sender *sender, struct file *file, int64_t now,
                         struct error *error)
{
    struct dating dating = {.has_end = true, .interval.end = now};
    file->extent = (struct interval){INT64_MAX, INT64_MIN};
    ARRAY_EACH (holding, file->contents.holdings) {
        if (!holding_is_dated(holding) && !holding_move(holding, &dating, file->path, error)) {
            return false;
        }
        struct interval extent = holding_extent(holding);
        file->extent.start = MINIMUM(file->extent.start, extent.start);
        file->extent.end = MAXIMUM(file->extent.end, extent.end);
    }
    sender->service = file->service;
    bool success = upload_pieces(sender, &file->contents, file->path, file->path, error);
    file_release(file);
    return success;
}

static bool send_spans(struct upload_sender *sender, const struct file *file,
                       const file_list *files, struct error *error)
{
    const struct profile *whole = file->contents.profile;
    struct profile part = {.dictionary = whole->dictionary,
                           .spans.resources = whole->spans.resources};
    bool has_joined = false;
    bool success = true;
    ARRAY_EACH (profile, *files) {
        part.spans.spans.count = 0;
        ARRAY_EACH (span, whole->spans.spans) {
            if (profile->contents.profile == NULL &&
                span->end >= profile->extent.start - SPAN_MARGIN &&
                span->start - SPAN_MARGIN <= profile->extent.end) {
                ARRAY_PUSH(part.spans.spans, *span);
            }
        }
        has_joined |= part.spans.spans.count > 0;
        sender->service = profile->service;
        success = success && upload_pieces(sender, &(struct contents){.profile = &part}, file->path,
                                           file->path, error);
    }
    ARRAY_FREE(part.spans.spans);
    if (!has_joined) {
        notes_add(&sender->warnings,
                  "%s: its spans are left out, as no profile is of their time. 'corecast info' "
                  "gives each file's times.",
                  file->path);
    }
    return success;
}

bool view_files_send(struct upload_sender *sender, const word_list *paths, struct error *error)
{
    const char *shared = sender->service;
    int64_t now = calendar_now();
    file_list files = {0};
    bool success = true;
    for (size_t index = 0; success && index < paths->count; index++) {
        const char *path = paths->items[index];
        struct file file = {.path = path,
                            .service = shared != NULL ? shared : choose_service(paths, path)};
        success = file_read(&file, sender, error) &&
                  (file.contents.holdings.count == 0 || send_profile(sender, &file, now, error));
        ARRAY_PUSH(files, file);
    }
    if (success && sender->stored == 0) {
        success = error_set(error, "Name a profile or a recording, beside any spans.",
                            "there are no samples to show");
    }
    ARRAY_EACH (file, files) {
        if (success && file->contents.profile != NULL) {
            success = send_spans(sender, file, &files, error);
        }
    }
    ARRAY_EACH (file, files) {
        file_release(file);
    }
    ARRAY_FREE(files);
    return success;
}
