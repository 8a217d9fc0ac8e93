#include "formats/jfr/file.h"

#include <inttypes.h>

#define MAGIC "FLR\0"
#define MAGIC_SIZE 4
#define SEARCH_SIZE ((size_t)64 * 1024)
#define FLAG_VARIABLE_INTEGERS 1

#define DAMAGE_REMEDY "Copy the file again in binary mode, or make a new recording."

struct file {
    struct input *input;
    note_list *warnings;
    jfr_visitor *visit;
    void *context;
    uint64_t chunks_read;
    uint64_t chunks_unflushed; // unfinished, and read as far as they go
    uint64_t chunks_lost;      // unfinished, and without the constants to read them by
};

bool jfr_detect(struct text head)
{
    return head.size >= MAGIC_SIZE && memcmp(head.start, MAGIC, MAGIC_SIZE) == 0;
}

static bool refuse(const struct file *file, size_t offset, const char *cause, const char *remedy,
                   struct error *error)
{
    return error_set(error, remedy, "%s: byte %" PRIu64 ": %s", input_name(file->input),
                     input_offset(file->input) + offset, cause);
}

static bool read_header(const struct file *file, struct text bytes, struct jfr_header *header,
                        bool *is_finished, struct error *error)
{
    if (memcmp(bytes.start, MAGIC, MINIMUM(bytes.size, MAGIC_SIZE)) != 0) {
        return refuse(file, 0, "what follows a JFR chunk isn't another", DAMAGE_REMEDY, error);
    }
    struct cursor cursor = {.rest = bytes};
    cursor_read_bytes(&cursor, MAGIC_SIZE);
    uint64_t major_version = cursor_read_big_endian(&cursor, 2);
    cursor_read_bytes(&cursor, 2);
    header->size = cursor_read_big_endian(&cursor, 8);
    header->last_checkpoint = cursor_read_big_endian(&cursor, 8);
    header->last_metadata = cursor_read_big_endian(&cursor, 8);
    header->start = cursor_read_big_endian(&cursor, 8);
    header->duration = cursor_read_big_endian(&cursor, 8);
    header->start_ticks = cursor_read_big_endian(&cursor, 8);
    header->ticks_per_second = cursor_read_big_endian(&cursor, 8);
    *is_finished = cursor_read_big_endian(&cursor, 1) == 0;
    uint64_t flags = cursor_read_big_endian(&cursor, 3);
    if (cursor.failed) {
        return refuse(file, bytes.size, "it is cut off in a chunk's header", DAMAGE_REMEDY, error);
    }
    if (major_version < 1 || major_version > 2 || (flags & FLAG_VARIABLE_INTEGERS) == 0) {
        return refuse(file, 0, "it is in a version of JFR that corecast doesn't read",
                      "Record with OpenJDK 8u262 or later, or with async-profiler.", error);
    }
    return true;
}

static bool header_is_sound(const struct jfr_header *header)
{
    return header->last_checkpoint >= JFR_HEADER_SIZE && header->last_checkpoint < header->size &&
           header->last_metadata >= JFR_HEADER_SIZE && header->last_metadata < header->size &&
           header->start <= JFR_TIME_LIMIT && header->duration <= JFR_TIME_LIMIT &&
           header->ticks_per_second > 0;
}

static bool visit_chunk(struct file *file, const struct jfr_header *header, struct error *error)
{
    if (!header_is_sound(header)) {
        return refuse(file, 0, "a chunk's header is damaged", DAMAGE_REMEDY, error);
    }
    if (header->size > (uint64_t)JFR_CHUNK_LIMIT_MIB << 20) {
        return refuse(file, 0, "a chunk is larger than the limit of 2,047 MiB",
                      "Check the file for damage, or record with a smaller chunk size.", error);
    }
    struct text bytes;
    if (!input_peek(file->input, header->size, &bytes, error)) {
        return false;
    }
    if (bytes.size < header->size) {
        return refuse(file, bytes.size, "it is cut off in the middle of a chunk", DAMAGE_REMEDY,
                      error);
    }
    struct jfr_chunk chunk = {.header = *header, .bytes = text_first(bytes, header->size)};
    jfr_chunk_open(&chunk);
    bool success = chunk.fault == NULL && file->visit(file->context, &chunk, error);
    if (chunk.fault != NULL) {
        success = refuse(file, chunk.fault_offset, chunk.fault, DAMAGE_REMEDY, error);
    }
    if (chunk.undescribed_events > 0) {
        notes_add(file->warnings,
                  "%s: it has events of types that it doesn't describe, which were left out. It "
                  "may be damaged.",
                  input_name(file->input));
    }
    jfr_chunk_close(&chunk);
    input_skip(file->input, header->size);
    file->chunks_read++;
    return success;
}

// An unfinished chunk's header doesn't count what was written last. Another may still follow.
static bool pass_to_next_chunk(struct input *input, struct error *error)
{
    static const char START[] = {'F', 'L', 'R', 0, 0, 2};
    for (;;) {
        struct text bytes;
        if (!input_peek(input, SEARCH_SIZE, &bytes, error)) {
            return false;
        }
        const char *found = memmem(bytes.start, bytes.size, START, sizeof START);
        if (found != NULL || bytes.size < SEARCH_SIZE) {
            input_skip(input, found != NULL ? (size_t)(found - bytes.start) : bytes.size);
            return true;
        }
        input_skip(input, bytes.size - sizeof START);
    }
}

static bool read_chunk(struct file *file, struct text head, struct error *error)
{
    struct jfr_header header = {0};
    bool is_finished = false;
    if (!read_header(file, head, &header, &is_finished, error)) {
        return false;
    }
    if (header.last_checkpoint == 0 || header.last_metadata == 0) {
        file->chunks_lost++;
        input_skip(file->input, JFR_HEADER_SIZE);
        return pass_to_next_chunk(file->input, error);
    }
    file->chunks_unflushed += !is_finished;
    return visit_chunk(file, &header, error) &&
           (is_finished || pass_to_next_chunk(file->input, error));
}

static bool report_unfinished(const struct file *file, struct error *error)
{
    const char *name = input_name(file->input);
    if (file->chunks_read == 0) {
        return error_set(error,
                         "Stop the recording, or dump it with 'jcmd PID JFR.dump', and give the "
                         "file that this writes.",
                         "%s: byte 0: the recording was never finished, so it has no stacks", name);
    }
    if (file->chunks_lost > 0) {
        notes_add(file->warnings,
                  "%s: %" PRIu64 " of its %" PRIu64 " chunks had no stacks yet when the recording "
                  "broke off. The samples there are missing.",
                  name, file->chunks_lost, file->chunks_lost + file->chunks_read);
    }
    if (file->chunks_unflushed > 0) {
        notes_add(file->warnings,
                  "%s: the recording wasn't finished. The samples since the JVM's last flush, "
                  "usually a second's worth, are missing.",
                  name);
    }
    return true;
}

bool jfr_read_file(struct input *input, note_list *warnings, jfr_visitor *visit, void *context,
                   struct error *error)
{
    struct file file = {.input = input, .warnings = warnings, .visit = visit, .context = context};
    struct text head;
    while (input_peek(input, JFR_HEADER_SIZE, &head, error)) {
        if (head.size == 0) {
            return report_unfinished(&file, error);
        }
        if (!read_chunk(&file, head, error)) {
            break;
        }
    }
    return false;
}
