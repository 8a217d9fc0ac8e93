#include "rig.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sqlite3.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/embedded/inspect.h"

struct rig rig;

static char root[PATH_MAX / 2];
static char folder[PATH_MAX];
static struct usage usage;
static struct {
    size_t prefix; // of each source's path
    const char *to;
} copying;

static sqlite3_vfs *real_system;
static const sqlite3_io_methods *real_methods[2]; // the catalog's own file, and its logs
static sqlite3_io_methods failing_methods[2];

static int64_t read_clock(void)
{
    return rig.now;
}

static int count_operation(void)
{
    long number = rig.operations++;
    return number >= rig.failing.start && number < rig.failing.end ? EIO : 0;
}

static bool is_log(const sqlite3_file *file)
{
    return file->pMethods == &failing_methods[1];
}

// A write that fails is torn.
static int write_or_fail(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    bool is_dead = rig.failing.end == INT64_MAX && rig.operations > rig.failing.start;
    bool fails = rig.page_writes++ % rig.page_stride == 0 ? count_operation() != 0 : is_dead;
    rig.is_unsynced |= is_log(file);
    int status = real_methods[is_log(file)]->xWrite(file, bytes, fails ? size / 2 : size, offset);
    return fails ? SQLITE_IOERR_WRITE : status;
}

static int truncate_or_fail(sqlite3_file *file, sqlite3_int64 size)
{
    return count_operation() != 0 ? SQLITE_IOERR_TRUNCATE
                                  : real_methods[is_log(file)]->xTruncate(file, size);
}

// Only a power cut could tell this from a real sync, which takes far longer.
static int sync_or_fail(sqlite3_file *file, int flags)
{
    (void)flags;
    if (count_operation() != 0) {
        return SQLITE_IOERR_FSYNC;
    }
    rig.is_unsynced &= !is_log(file);
    return SQLITE_OK;
}

static int open_failing(sqlite3_vfs *system, const char *name, sqlite3_file *file, int flags,
                        int *granted)
{
    (void)system;
    int status = real_system->xOpen(real_system, name, file, flags, granted);
    int kind = !(flags & SQLITE_OPEN_MAIN_DB);
    if (status == SQLITE_OK && real_methods[kind] == NULL) {
        real_methods[kind] = file->pMethods;
        failing_methods[kind] = *file->pMethods;
        failing_methods[kind].xWrite = write_or_fail;
        failing_methods[kind].xTruncate = truncate_or_fail;
        failing_methods[kind].xSync = sync_or_fail;
    }
    file->pMethods = status == SQLITE_OK ? &failing_methods[kind] : file->pMethods;
    return status;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type;
    return place->level > 0 ? remove(path) : 0;
}

static void remove_root(void)
{
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    rmdir(root);
}

void rig_start(void)
{
    // In memory, the thousands of syncs cost nothing.
    snprintf(root, sizeof root, "%s/corecast-store-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : P_tmpdir);
    assert_non_null(mkdtemp(root));
    snprintf(folder, sizeof folder, "%s/store", root);
    atexit(remove_root);
    static sqlite3_vfs system;
    real_system = sqlite3_vfs_find(NULL);
    system = *real_system;
    system.zName = "failing";
    system.xOpen = open_failing;
    sqlite3_vfs_register(&system, true);
}

void rig_reset(void)
{
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    rig = (struct rig){
        .options = {folder, .clock = read_clock, .fault = count_operation, .has_no_thread = true},
        .page_stride = 1,
        .now = SPECIMEN_EPOCH + 100 * A_DAY,
    };
}

struct store *rig_open(void)
{
    struct error error;
    struct store *store = embedded_open(&rig.options, &error);
    ASSERT_WORKS(store != NULL, error);
    return store;
}

void rig_keep_up(struct store *store)
{
    struct error error;
    ASSERT_WORKS(embedded_keep_up(store, &error), error);
}

const char *rig_path(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    return path;
}

static int copy_entry(const char *path, const struct stat *status, int type)
{
    char *copy = memory_format("%s/%s%s", root, copying.to, path + copying.prefix);
    if (type == FTW_D) {
        mkdir(copy, 0700);
    } else {
        int in = open(path, O_RDONLY);
        int out = creat(copy, 0600);
        assert_int_equal(sendfile(out, in, NULL, status->st_size), status->st_size);
        close(in);
        close(out);
    }
    free(copy);
    return 0;
}

void rig_copy(const char *from, const char *to)
{
    nftw(rig_path(to), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    copying.prefix = strlen(rig_path(from));
    copying.to = to;
    ftw(rig_path(from), copy_entry, 8);
}

static int measure_entry(const char *path, const struct stat *status, int type)
{
    (void)path;
    usage.bytes += type == FTW_F ? status->st_size : 0;
    usage.files += type == FTW_F;
    return 0;
}

struct usage rig_measure(const char *name)
{
    usage = (struct usage){0};
    ftw(rig_path(name), measure_entry, 8);
    return usage;
}

int64_t rig_check(const char *checked)
{
    struct inspection inspection;
    struct error error;
    ASSERT_WORKS(embedded_check(checked, NULL, &inspection, &error), error);
    ARRAY_EACH (damage, inspection.damages) {
        fail_msg("%s: %s", damage->name, damage->fault);
    }
    inspection_free(&inspection);
    return inspection.bytes;
}
