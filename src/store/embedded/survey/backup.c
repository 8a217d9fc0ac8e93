// Copies one snapshot. The catalog gets its name last, so a copy that was cut short is no store.
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "store/embedded/survey/survey.h"

#define DRAFT_NAME CATALOG_NAME ".part"

struct backup {
    struct survey survey;
    struct disk copy;
};

static bool check_is_empty(const struct disk *disk, struct error *error)
{
    DIR *folder = opendir(disk->folder);
    if (folder == NULL) {
        return disk_fail(disk, "list the folder", error);
    }
    bool is_empty = true;
    for (struct dirent *entry = readdir(folder); is_empty && entry != NULL;
         entry = readdir(folder)) {
        is_empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
                   strcmp(entry->d_name, "lost+found") == 0;
    }
    closedir(folder);
    return is_empty || error_set(error, "Give a folder that is empty, or doesn't exist yet.",
                                 "%s: it isn't empty", disk->folder);
}

static bool copy_block(void *context, const struct block *block, struct text bytes)
{
    struct backup *backup = context;
    return !(block->flags & BLOCK_IN_FILE) || bytes.size == 0 ||
           disk_put(&backup->copy, block->id, bytes, backup->survey.error);
}

static bool copy_catalog(struct backup *backup)
{
    char *path = catalog_path(backup->copy.folder, DRAFT_NAME);
    sqlite3 *copy = NULL;
    int status = sqlite3_open(path, &copy);
    if (status == SQLITE_OK) {
        sqlite3_backup *copying =
            sqlite3_backup_init(copy, "main", backup->survey.catalog->database, "main");
        status = copying != NULL ? sqlite3_backup_step(copying, -1) : sqlite3_errcode(copy);
        sqlite3_backup_finish(copying);
    }
    if (status == SQLITE_DONE) {
        // Without a log, the copy can be checked where it can't be written.
        status = sqlite3_exec(copy, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    }
    sqlite3_close(copy);
    bool success =
        status == SQLITE_OK ||
        error_set(backup->survey.error, "Check the disk, empty the folder, and try again.",
                  "%s: %s", path, sqlite3_errstr(status));
    free(path);
    return success;
}

static bool publish(struct backup *backup)
{
    int root = backup->copy.root;
    return (renameat(root, DRAFT_NAME, root, CATALOG_NAME) == 0 && fsync(root) == 0) ||
           disk_fail(&backup->copy, "name the catalog", backup->survey.error);
}

bool embedded_back_up(const char *folder, const char *destination, const struct progress *progress,
                      struct inspection *inspection, struct error *error)
{
    struct backup backup = {
        .survey = {.progress = progress, .inspection = inspection, .error = error}};
    bool success =
        survey_open(&backup.survey, folder) && disk_open_locked(&backup.copy, destination, error) &&
        check_is_empty(&backup.copy, error) && disk_open_segments(&backup.copy, true, error) &&
        survey_walk(&backup.survey, "copying", copy_block, &backup) && copy_catalog(&backup) &&
        publish(&backup);
    disk_close(&backup.copy);
    survey_close(&backup.survey);
    return success;
}
