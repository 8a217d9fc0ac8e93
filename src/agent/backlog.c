// A file is a checksum of the rest, each label's name and value with a NUL after them, one more
// NUL, and the body.
#include "agent/backlog.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "host/file.h"

#define SUFFIX ".piece"
#define NUMBER_DIGITS 18
#define CHECKSUM_SIZE sizeof(XXH64_canonical_t)
#define DISK_BLOCK 4096
#define MOST_HELD ((uint64_t)16 << 20)
#define LARGEST_PIECE ((size_t)256 << 20)

static const char folder_remedy[] = "Give --spool a folder that this user can write to.";

static char *entry_path(const struct backlog *backlog, uint64_t number)
{
    return memory_format("%s/%0*" PRIu64 SUFFIX, backlog->folder, NUMBER_DIGITS, number);
}

static void entry_add(struct backlog *backlog, uint64_t number, uint64_t size, struct text held)
{
    uint64_t room = (size + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
    ARRAY_PUSH(backlog->entries,
               (struct backlog_entry){.number = number, .room = room, .held = held});
    backlog->room += room;
    backlog->held += held.size;
    backlog->next_number = MAXIMUM(backlog->next_number, number + 1);
}

static int compare_entries(const void *left, const void *right)
{
    return ORDER(((const struct backlog_entry *)left)->number,
                 ((const struct backlog_entry *)right)->number);
}

struct backlog_entry *backlog_find(const struct backlog *backlog, uint64_t number)
{
    ARRAY_EACH (entry, backlog->entries) {
        if (entry->number >= number) {
            return entry;
        }
    }
    return NULL;
}

void backlog_remove(struct backlog *backlog, uint64_t number)
{
    struct backlog_entry *entry = backlog_find(backlog, number);
    if (entry == NULL || entry->number != number) {
        return;
    }
    char *path = entry_path(backlog, number);
    unlink(path);
    free(path);
    backlog->room -= entry->room;
    backlog->held -= entry->held.size;
    file_content_free(entry->held);
    size_t later = --backlog->entries.count - (size_t)(entry - backlog->entries.items);
    memmove(entry, entry + 1, later * sizeof *entry);
}

static void entry_drop(struct backlog *backlog, const struct backlog_entry *entry)
{
    backlog_remove(backlog, entry->number);
    backlog->dropped++;
    if (log_is_due(&backlog->drop_log)) {
        log_line(backlog->log,
                 "warning: the spool is full, so its oldest pieces are dropped: %" PRIu64
                 " so far. Bring the server back, or raise --spool-size.",
                 backlog->dropped);
    }
}

static void room_make(struct backlog *backlog)
{
    while (backlog->room > backlog->cap) {
        entry_drop(backlog, backlog->entries.items);
    }
    for (size_t index = 0; backlog->held > MOST_HELD;) {
        if (backlog->entries.items[index].held.size > 0) {
            entry_drop(backlog, &backlog->entries.items[index]);
        } else {
            index++;
        }
    }
}

// Files of any other name aren't ours, and are left alone.
static void entries_list(struct backlog *backlog, DIR *folder)
{
    for (struct dirent *file = readdir(folder); file != NULL; file = readdir(folder)) {
        struct text name = text_of(file->d_name);
        uint64_t number = 0;
        struct stat status;
        if (name.size == NUMBER_DIGITS + strlen(SUFFIX) &&
            text_take_number(&name, UINT64_MAX, &number) && text_equals(name, SUFFIX) &&
            fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode)) {
            entry_add(backlog, number, status.st_size, (struct text){0});
        }
    }
    ARRAY_SORT(backlog->entries, compare_entries);
}

// Profiles tell what programs do, so only their user may enter the last folder.
static void folders_make(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, slash[1] == '\0' ? S_IRWXU : ACCESSPERMS & ~(S_IWGRP | S_IWOTH));
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

bool backlog_open(struct backlog *backlog, const char *folder, uint64_t cap, log_writer *log,
                  struct error *error)
{
    *backlog = (struct backlog){.folder = memory_format("%s", folder), .cap = cap, .log = log};
    folders_make(backlog->folder);
    backlog->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = backlog->lock >= 0 && eaccess(folder, W_OK) == 0 ? opendir(folder) : NULL;
    if (entries == NULL) {
        return error_set(error, folder_remedy, "can't spool in %s: %s", folder, strerror(errno));
    }
    bool locked = flock(backlog->lock, LOCK_EX | LOCK_NB) == 0;
    if (locked) {
        entries_list(backlog, entries);
        room_make(backlog);
    }
    closedir(entries);
    return locked || error_set(error, "Stop it, or give this one another --spool.",
                               "another agent is using %s", folder);
}

void backlog_close(struct backlog *backlog)
{
    ARRAY_EACH (entry, backlog->entries) {
        file_content_free(entry->held);
    }
    ARRAY_FREE(backlog->entries);
    if (backlog->folder != NULL && backlog->lock >= 0) {
        close(backlog->lock);
    }
    free(backlog->folder);
    *backlog = (struct backlog){0};
}

static XXH64_canonical_t checksum_of(struct text whole)
{
    XXH64_canonical_t checksum;
    XXH64_canonicalFromHash(&checksum,
                            XXH3_64bits(whole.start + CHECKSUM_SIZE, whole.size - CHECKSUM_SIZE));
    return checksum;
}

static struct text piece_pack(const label_set *labels, struct text body)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    fprintf(out, "%*s", (int)CHECKSUM_SIZE, "");
    ARRAY_EACH (label, *labels) {
        fprintf(out, "%s%c%s%c", label->name, '\0', label->value, '\0');
    }
    fputc('\0', out);
    fwrite(body.start, 1, body.size, out);
    char *bytes = memory_stream_close(&stream);
    struct text whole = {bytes, stream.size};
    XXH64_canonical_t checksum = checksum_of(whole);
    memcpy(bytes, &checksum, CHECKSUM_SIZE);
    return whole;
}

// Returns 0 or an errno value.
static int file_write(const struct backlog *backlog, uint64_t number, struct text whole)
{
    char *temporary = memory_format("%s/next" SUFFIX, backlog->folder);
    char *path = entry_path(backlog, number);
    unlink(temporary);
    FILE *file = fopen(temporary, "wxe");
    bool written = file != NULL && fwrite(whole.start, 1, whole.size, file) == whole.size;
    written = file != NULL && fclose(file) == 0 && written && rename(temporary, path) == 0;
    int reason = written ? 0 : errno;
    if (!written) {
        unlink(temporary);
    }
    free(temporary);
    free(path);
    return reason;
}

void backlog_add(struct backlog *backlog, const label_set *labels, struct text body)
{
    struct text whole = piece_pack(labels, body);
    int reason = file_write(backlog, backlog->next_number, whole);
    entry_add(backlog, backlog->next_number, whole.size, reason != 0 ? whole : (struct text){0});
    if (reason == 0) {
        file_content_free(whole);
    } else if (log_is_due(&backlog->disk_log)) {
        log_line(backlog->log, "warning: can't spool in %s: %s. The latest pieces wait in memory.",
                 backlog->folder, strerror(reason));
    }
    room_make(backlog);
}

static struct text string_take(struct text *rest)
{
    struct text string = text_first(*rest, strnlen(rest->start, rest->size));
    *rest = text_after(*rest, MINIMUM(string.size + 1, rest->size));
    return string;
}

static bool piece_unpack(struct backlog_piece *piece)
{
    if (piece->whole.size <= CHECKSUM_SIZE) {
        return false;
    }
    XXH64_canonical_t checksum = checksum_of(piece->whole);
    bool good = memcmp(&checksum, piece->whole.start, CHECKSUM_SIZE) == 0;
    piece->body = text_after(piece->whole, CHECKSUM_SIZE);
    for (struct text name; good && (name = string_take(&piece->body)).size > 0;) {
        struct error unused;
        good = labels_put(&piece->labels, name, string_take(&piece->body), &unused);
    }
    return good;
}

bool backlog_read(struct backlog *backlog, uint64_t number, struct backlog_piece *piece)
{
    struct text held = backlog_find(backlog, number)->held;
    char *path = entry_path(backlog, number);
    *piece = (struct backlog_piece){0};
    if (held.size > 0) {
        piece->whole =
            (struct text){memcpy(NEW(char, held.size), held.start, held.size), held.size};
    } else {
        piece->whole = file_read_regular(path, LARGEST_PIECE);
    }
    bool good = piece_unpack(piece);
    if (!good) {
        log_line(backlog->log, "warning: %s is damaged or gone, and is dropped.", path);
        backlog_piece_free(piece);
        backlog_remove(backlog, number);
        backlog->dropped++;
    }
    free(path);
    return good;
}

void backlog_piece_free(struct backlog_piece *piece)
{
    labels_free(&piece->labels);
    file_content_free(piece->whole);
    *piece = (struct backlog_piece){0};
}
