// A connection to the catalog, for one thread at a time. The first failure sticks: every later
// statement does nothing and finds nothing, so a caller asks catalog_check() once, before it acts
// on what it found. SQL is always a literal, and values are always bound.
#pragma once

#include <sqlite3.h>

#include "store/common/words.h"
#include "store/embedded/disk.h"

#define CATALOG_VERSION 1
#define CATALOG_BUSY_MILLISECONDS 5000

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct catalog {
    sqlite3 *database;
    char *path;
    ARRAY(struct prepared) prepared;
    int status;
    char message[128];
};

// Refuses one that is newer, or not ours. Merely connecting may recover the log, so this comes
// first.
bool catalog_check_header(const struct disk *disk, struct error *error);

// The catalog must exist, and is only read. NULL on failure.
struct catalog *catalog_open_reader(const char *folder, struct error *error);
// The same for a folder that the caller has locked. No file is made or changed, not even to recover
// the log.
struct catalog *catalog_open_stopped(const struct disk *disk, struct error *error);
// Makes it if need be. One that is newer, or not ours, is refused before anything is written.
struct catalog *catalog_open_writer(struct disk *disk, struct error *error);
void catalog_close(struct catalog *catalog); // accepts NULL

// The path of a file in the folder, in a form that SQLite won't take for a URI. Free it.
char *catalog_path(const char *folder, const char *name);

bool catalog_check(const struct catalog *catalog, struct error *error);

// Fails the catalog, for a row that makes no sense.
void catalog_refuse(struct catalog *catalog);

// Ends any transaction without committing it, and forgets the failure.
void catalog_reset(struct catalog *catalog);

// These bind numbers to the first parameters. The statement is the catalog's, and the same SQL
// gives the same one.
sqlite3_stmt *catalog_query(struct catalog *catalog, const char *sql, const int64_t *numbers,
                            size_t count);
#define QUERY(catalog, sql, ...)                                                                   \
    catalog_query(catalog, sql, (const int64_t[]){__VA_ARGS__},                                    \
                  sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
#define EXECUTE(catalog, ...) catalog_finish(catalog, QUERY(catalog, __VA_ARGS__))
#define FETCH(catalog, ...) catalog_fetch(catalog, QUERY(catalog, __VA_ARGS__))

// The bytes must outlive the statement's run. None at all are NULL.
void catalog_bind(sqlite3_stmt *statement, int parameter, struct text bytes);

bool catalog_next(struct catalog *catalog, sqlite3_stmt *statement);
// Runs it to its end, and returns how many rows it changed.
int catalog_finish(struct catalog *catalog, sqlite3_stmt *statement);
// The first column of the first row, or 0.
int64_t catalog_fetch(struct catalog *catalog, sqlite3_stmt *statement);

// For SQL without parameters, which isn't kept prepared.
void catalog_run(struct catalog *catalog, const char *sql);
int64_t catalog_ask(struct catalog *catalog, const char *sql);

// The size of the pages that a pragma counts.
int64_t catalog_count_bytes(struct catalog *catalog, const char *pragma);

static inline int64_t row_number(sqlite3_stmt *row, int column)
{
    return sqlite3_column_int64(row, column);
}

// They live until the next step.
struct text row_bytes(sqlite3_stmt *row, int column);

// A list of numbers as a column's bytes. Unpacking fails the catalog unless there are `count`.
void numbers_pack(const int64_t *numbers, size_t count, byte_list *bytes);
void numbers_unpack(struct catalog *catalog, struct text bytes, int64_t *numbers, size_t count);
