#include "store/embedded/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/cursor.h"
#include "store/embedded/tables.h"

#define APPLICATION_ID 0x43435354 // "CCST"

// Where SQLite's header has what PRAGMA user_version and application_id set.
#define HEADER_SIZE 72
#define HEADER_VERSION_OFFSET 60

static void note_status(struct catalog *catalog, int status)
{
    bool is_good = status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE;
    if (!is_good && catalog->status == SQLITE_OK) {
        catalog->status = status;
        snprintf(catalog->message, sizeof catalog->message, "%s",
                 sqlite3_errmsg(catalog->database));
        // SQLite tells a full disk from a failing one only where it writes a page.
        if (status == SQLITE_IOERR && sqlite3_system_errno(catalog->database) == ENOSPC) {
            catalog->status = SQLITE_FULL;
        }
    }
}

void catalog_refuse(struct catalog *catalog)
{
    if (catalog->status == SQLITE_OK) {
        catalog->status = SQLITE_CORRUPT;
        snprintf(catalog->message, sizeof catalog->message, "one of its rows is damaged");
    }
}

bool catalog_check(const struct catalog *catalog, struct error *error)
{
    if (catalog->status == SQLITE_OK) {
        return true;
    }
    const char *remedy = "Check the folder's permissions, and its disk.";
    if (catalog->status == SQLITE_FULL) {
        remedy = "Free some space, or give the store a lower limit on its size.";
    } else if (catalog->status == SQLITE_CORRUPT || catalog->status == SQLITE_NOTADB) {
        remedy = "Restore the folder from a backup, or move it away to start an empty store.";
    }
    error_set(error, remedy, "%s: %s", catalog->path, catalog->message);
    return error_mark(error, catalog->status == SQLITE_BUSY ? ERROR_BUSY : ERROR_UNAVAILABLE);
}

void catalog_reset(struct catalog *catalog)
{
    ARRAY_EACH (prepared, catalog->prepared) {
        sqlite3_reset(prepared->statement);
    }
    catalog->status = SQLITE_OK;
    if (!sqlite3_get_autocommit(catalog->database)) {
        catalog_run(catalog, "ROLLBACK");
    }
    catalog->status = SQLITE_OK;
}

static sqlite3_stmt *prepare(struct catalog *catalog, const char *sql)
{
    ARRAY_EACH (prepared, catalog->prepared) {
        if (prepared->sql == sql) {
            sqlite3_reset(prepared->statement);
            return prepared->statement;
        }
    }
    sqlite3_stmt *statement = NULL;
    note_status(catalog, sqlite3_prepare_v2(catalog->database, sql, -1, &statement, NULL));
    if (statement != NULL) {
        ARRAY_PUSH(catalog->prepared, (struct prepared){sql, statement});
    }
    return statement;
}

sqlite3_stmt *catalog_query(struct catalog *catalog, const char *sql, const int64_t *numbers,
                            size_t count)
{
    sqlite3_stmt *statement = catalog->status == SQLITE_OK ? prepare(catalog, sql) : NULL;
    for (size_t index = 0; statement != NULL && index < count; index++) {
        note_status(catalog, sqlite3_bind_int64(statement, (int)index + 1, numbers[index]));
    }
    return statement;
}

void catalog_bind(sqlite3_stmt *statement, int parameter, struct text bytes)
{
    if (statement != NULL) {
        sqlite3_bind_blob64(statement, parameter, bytes.size > 0 ? bytes.start : NULL, bytes.size,
                            SQLITE_STATIC);
    }
}

bool catalog_next(struct catalog *catalog, sqlite3_stmt *statement)
{
    if (catalog->status != SQLITE_OK) {
        return false;
    }
    int status = sqlite3_step(statement);
    note_status(catalog, status);
    return status == SQLITE_ROW;
}

int catalog_finish(struct catalog *catalog, sqlite3_stmt *statement)
{
    while (catalog_next(catalog, statement)) {
    }
    return catalog->status == SQLITE_OK ? sqlite3_changes(catalog->database) : 0;
}

int64_t catalog_fetch(struct catalog *catalog, sqlite3_stmt *statement)
{
    int64_t number = catalog_next(catalog, statement) ? row_number(statement, 0) : 0;
    sqlite3_reset(statement);
    return number;
}

void catalog_run(struct catalog *catalog, const char *sql)
{
    if (catalog->status == SQLITE_OK) {
        note_status(catalog, sqlite3_exec(catalog->database, sql, NULL, NULL, NULL));
    }
}

int64_t catalog_ask(struct catalog *catalog, const char *sql)
{
    return catalog_fetch(catalog, catalog_query(catalog, sql, NULL, 0));
}

int64_t catalog_count_bytes(struct catalog *catalog, const char *pragma)
{
    return catalog_ask(catalog, pragma) * catalog_ask(catalog, "PRAGMA page_size");
}

struct text row_bytes(sqlite3_stmt *row, int column)
{
    const char *start = sqlite3_column_blob(row, column);
    return (struct text){start != NULL ? start : "", (size_t)sqlite3_column_bytes(row, column)};
}

void numbers_pack(const int64_t *numbers, size_t count, byte_list *bytes)
{
    for (size_t index = 0; index < count; index++) {
        bytes_append_varint(bytes, (uint64_t)numbers[index]);
    }
}

void numbers_unpack(struct catalog *catalog, struct text bytes, int64_t *numbers, size_t count)
{
    struct cursor cursor = {bytes, false};
    for (size_t index = 0; index < count; index++) {
        numbers[index] = (int64_t)cursor_read_varint(&cursor);
    }
    if (cursor.failed || cursor.rest.size > 0) {
        catalog_refuse(catalog);
    }
}

void catalog_close(struct catalog *catalog)
{
    if (catalog == NULL) {
        return;
    }
    ARRAY_EACH (prepared, catalog->prepared) {
        sqlite3_finalize(prepared->statement);
    }
    ARRAY_FREE(catalog->prepared);
    sqlite3_close(catalog->database);
    free(catalog->path);
    free(catalog);
}

char *catalog_path(const char *folder, const char *name)
{
    return memory_format("%s%s/%s", text_starts_with(text_of(folder), "file:") ? "./" : "", folder,
                         name);
}

static struct catalog *catalog_connect(const char *folder, int flags)
{
    struct catalog *catalog = NEW(struct catalog, 1);
    catalog->path = catalog_path(folder, CATALOG_NAME);
    note_status(catalog,
                sqlite3_open_v2(catalog->path, &catalog->database,
                                flags | SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_busy_timeout(catalog->database, CATALOG_BUSY_MILLISECONDS);
    catalog_run(catalog, "PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF");
    return catalog;
}

static bool judge_version(const char *folder, int64_t application, int64_t version,
                          struct error *error)
{
    if (application != APPLICATION_ID || version < 1) {
        return error_set(error, "Give another folder, or restore this one from a backup.",
                         "%s/" CATALOG_NAME ": it is damaged, or isn't a store's catalog", folder);
    }
    return version <= CATALOG_VERSION ||
           error_set(error, "Use a corecast as new as the one that wrote it.",
                     "%s: the store is of a newer format, version %d, and this corecast reads up "
                     "to version %d",
                     folder, (int)version, CATALOG_VERSION);
}

// Returns the catalog if it is one that this version can use.
static struct catalog *catalog_accept(struct catalog *catalog, const char *folder,
                                      struct error *error)
{
    int64_t application = catalog_ask(catalog, "PRAGMA application_id");
    int64_t version = catalog_ask(catalog, "PRAGMA user_version");
    if (catalog_check(catalog, error) && judge_version(folder, application, version, error)) {
        return catalog;
    }
    if (catalog->database != NULL) {
        sqlite3_db_config(catalog->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
    catalog_close(catalog);
    return NULL;
}

struct catalog *catalog_open_reader(const char *folder, struct error *error)
{
    struct catalog *catalog = catalog_connect(folder, 0);
    catalog_run(catalog, "PRAGMA cache_size = -512");
    return catalog_accept(catalog, folder, error);
}

struct catalog *catalog_open_stopped(const struct disk *disk, struct error *error)
{
    struct catalog *catalog = NEW(struct catalog, 1);
    catalog->path = catalog_path(disk->folder, CATALOG_NAME);
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, "file:");
    for (const char *letter = catalog->path; *letter != '\0'; letter++) {
        sqlite3_str_appendf(text, "%%%02x", (uint8_t)*letter);
    }
    // An immutable catalog gets no log, but nor is the log read that a killed server left. Under an
    // exclusive lock, that is indexed in memory.
    bool has_log = disk_file_size(disk, CATALOG_NAME "-wal") > 0;
    sqlite3_str_appendall(text, has_log ? "?vfs=unix-none" : "?immutable=1");
    char *uri = sqlite3_str_finish(text);
    note_status(catalog, sqlite3_open_v2(uri, &catalog->database,
                                         SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL));
    sqlite3_free(uri);
    if (catalog->database != NULL) {
        sqlite3_db_config(catalog->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
    catalog_run(catalog, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY;"
                         " PRAGMA trusted_schema = OFF");
    return catalog_accept(catalog, disk->folder, error);
}

bool catalog_check_header(const struct disk *disk, struct error *error)
{
    int file = openat(disk->root, CATALOG_NAME, O_RDONLY | O_CLOEXEC);
    char header[HEADER_SIZE] = {0};
    bool is_read = (file >= 0 && read(file, header, sizeof header) >= 0) ||
                   disk_fail(disk, "read the catalog", error);
    if (file >= 0) {
        close(file);
    }
    struct cursor cursor = {text_after((struct text){header, sizeof header}, HEADER_VERSION_OFFSET),
                            false};
    int64_t version = (int64_t)cursor_read_big_endian(&cursor, 4);
    cursor_read_bytes(&cursor, 4);
    int64_t application = (int64_t)cursor_read_big_endian(&cursor, 4);
    return is_read && judge_version(disk->folder, application, version, error);
}

static void count_segment(void *context, int64_t id)
{
    (void)id;
    ++*(size_t *)context;
}

// An empty catalog would make orphans of any segments, and recovery would remove them all.
static bool check_is_new(struct disk *disk, struct error *error)
{
    size_t segments = 0;
    return disk_list(disk, false, count_segment, &segments, error) &&
           (segments == 0 ||
            error_set(
                error, "Restore the folder from a backup, or move it away to start an empty store.",
                "%s: it has segments, but its " CATALOG_NAME " is missing or empty", disk->folder));
}

// A process that was killed may have left a commit that is written and not synced. It will be taken
// for durable: a repeat of it is acknowledged, and the files that it dropped are removed.
static void sync_log(struct catalog *catalog)
{
    sqlite3_file *log = NULL;
    if (catalog_ask(catalog, "PRAGMA page_count") > 0) { // reading opens the log
        sqlite3_file_control(catalog->database, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
    }
    if (log != NULL && log->pMethods != NULL &&
        log->pMethods->xSync(log, SQLITE_SYNC_NORMAL) != SQLITE_OK) {
        catalog->status = SQLITE_IOERR;
        snprintf(catalog->message, sizeof catalog->message, "its log can't be synced");
    }
}

struct catalog *catalog_open_writer(struct disk *disk, struct error *error)
{
    // A journal is left only by a crash while the catalog was being made, and SQLite undoes that.
    bool is_new = disk_file_size(disk, CATALOG_NAME) == 0;
    bool is_unfinished = disk_file_size(disk, CATALOG_NAME "-journal") > 0;
    if ((!is_new && !is_unfinished && !catalog_check_header(disk, error)) ||
        !disk_open_segments(disk, true, error) || (is_new && !check_is_new(disk, error))) {
        return NULL;
    }
    struct catalog *catalog = catalog_connect(disk->folder, SQLITE_OPEN_CREATE);
    catalog_run(catalog, "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF");
    if (catalog_ask(catalog, "PRAGMA page_count") == 0) {
        char *sql = memory_format("PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                                  APPLICATION_ID, CATALOG_VERSION);
        catalog_run(catalog, "BEGIN; PRAGMA auto_vacuum = INCREMENTAL");
        catalog_run(catalog, CATALOG_TABLES);
        catalog_run(catalog, sql);
        free(sql);
    }
    catalog_run(catalog, "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608");
    sync_log(catalog);
    return catalog_accept(catalog, disk->folder, error);
}
