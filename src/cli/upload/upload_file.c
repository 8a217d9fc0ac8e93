#include "cli/upload/upload_file.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/calendar.h"
#include "base/input.h"
#include "cli/common/spool.h"
#include "cli/upload/upload_pieces.h"
#include "formats/pprof/measure.h"
#include "server/ingest/upload.h"
#include "symbols/local_namer.h"

struct file {
    struct spool spool;
    const char *path; // can be opened again and again
    const char *name;
    const struct format *format;
    struct dating dating;
    byte_list bytes; // unpacked; all of them unless it is large
    bool is_large;
    char *digest;
};

static bool scan_input(struct file *file, struct input *input, struct error *error)
{
    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    struct text block;
    bool success = input_peek(input, 1, &block, error);
    while (success && block.size > 0) {
        XXH3_128bits_update(state, block.start, block.size);
        file->is_large |= file->bytes.count + block.size > UPLOAD_PIECE_SIZE;
        if (!file->is_large) {
            bytes_append_text(&file->bytes, block);
        }
        input_skip(input, block.size);
        success = input_peek(input, 1, &block, error);
    }
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    file->digest = memory_format("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    XXH3_freeState(state);
    return success;
}

static bool scan_file(struct file *file, const struct progress *progress, struct error *error)
{
    file->format = formats_identify(file->path, NULL, error);
    struct input *input = file->format != NULL ? input_open(file->path, progress, error) : NULL;
    bool success = input != NULL && scan_input(file, input, error);
    if (success && !file->dating.has_start) {
        // Some builders and archives set every file's date to 1970.
        int64_t modified = input_modified(input);
        file->dating.has_end = true;
        file->dating.interval.end =
            time_is_wall_clock(modified) ? MINIMUM(modified, INT64_MAX / 2) : calendar_now();
    }
    input_close(input);
    return success;
}

static bool send_in_pieces(struct upload_sender *sender, const struct file *file,
                           struct error *error)
{
    struct profile *profile = profile_new();
    struct contents contents = {.profile = profile};
    struct read_options options = {
        .progress = sender->progress, .namer = &local_namer, .format = file->format};
    bool success = contents_read(&contents, file->path, options, error);
    ARRAY_EACH (holding, contents.holdings) {
        success =
            success && upload_date(holding, &file->dating, file->name, &profile->warnings, error);
    }
    ARRAY_EACH (warning, profile->warnings) {
        notes_add(&sender->warnings, "%s", *warning);
    }
    success = success && upload_pieces(sender, &contents, file->name, file->digest, error);
    contents_free(&contents);
    profile_free(profile);
    return success;
}

static bool send_file(struct upload_sender *sender, const struct file *file, struct error *error)
{
    // Only this machine can name perf.data's addresses.
    if (file->is_large || file->format == &perf_data_format) {
        return send_in_pieces(sender, file, error);
    }
    struct upload_body body = {
        .bytes = bytes_text(file->bytes), .file = file->name, .dating = file->dating};
    progress_report(sender->progress, "Sending", -1);
    return upload_send(sender, &body, error) ||
           (error->kind == ERROR_TOO_LARGE && send_in_pieces(sender, file, error));
}

bool upload_file(struct upload_sender *sender, const char *path, struct dating dating,
                 struct error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    struct file file = {.name = is_stdin ? "stdin" : path, .dating = dating};
    bool success = spool_open(&file.spool, path, error);
    // Each opening of /dev/stdin starts at the beginning, which "-" wouldn't.
    file.path = is_stdin ? "/dev/stdin" : file.spool.path;
    success =
        success && scan_file(&file, sender->progress, error) && send_file(sender, &file, error);
    spool_close(&file.spool);
    ARRAY_FREE(file.bytes);
    free(file.digest);
    return success;
}
