#include "host/process.h"

#include <dirent.h>
#include <sched.h>
#include <unistd.h>

#include "base/sort.h"
#include "base/units.h"
#include "host/pseudo_file.h"

#define MOST_CPUS 8192
#define FLAG_EXITING 4U // the kernel's PF_EXITING
#define MOST_TICKS (INT64_MAX / SECOND * 10)

// Of /proc/PID/stat, as proc(5) numbers them.
enum {
    COLUMN_NAME = 2,
    COLUMN_FLAGS = 9,
    COLUMN_TIMES = 14, // user and system, and then the same of its children
    COLUMN_START = 22,
};

bool ids_contain(const id_list *ids, int32_t id)
{
    ARRAY_EACH (item, *ids) {
        if (*item == id) {
            return true;
        }
    }
    return false;
}

static int compare_ids(const void *left, const void *right)
{
    return ORDER(*(const int32_t *)left, *(const int32_t *)right);
}

void ids_sort(id_list *ids)
{
    ARRAY_SORT_DISTINCT(*ids, compare_ids);
}

// The number in column `index` of a line, or in the last column if there are fewer.
static uint64_t column_number(struct text line, size_t index, uint64_t fallback)
{
    uint64_t number = fallback;
    for (size_t column = 0; column <= index && text_take_number(&line, UINT32_MAX, &number);
         column++) {
        line = text_trim_start(line);
    }
    return number;
}

// The kernel writes a line break in a name as "\n", and doubles a backslash.
static void copy_name(struct text name, char *copy, size_t room)
{
    size_t size = 0;
    while (name.size > 0 && size + 1 < room) {
        if (text_take(&name, "\\n")) {
            copy[size++] = '\n';
        } else if (text_take(&name, "\\\\")) {
            copy[size++] = '\\';
        } else {
            copy[size++] = name.start[0];
            name = text_after(name, 1);
        }
    }
    copy[size] = '\0';
}

bool process_read_status(const char *root, int32_t tid, struct task_status *status)
{
    char *content = pseudo_file_read("%s/proc/%d/status", root, tid);
    if (content == NULL) {
        return false;
    }
    struct text state = pseudo_file_field(content, "State:");
    int32_t pid = pseudo_file_field_number(content, "Tgid:", 0);
    *status = (struct task_status){
        .state = state.size > 0 ? state.start[0] : '?',
        .pid = pid,
        .parent = pseudo_file_field_number(content, "PPid:", 0),
        .namespace_pid = column_number(pseudo_file_field(content, "NStgid:"), SIZE_MAX, pid),
        .namespace_tid = column_number(pseudo_file_field(content, "NSpid:"), SIZE_MAX, tid),
        .user = column_number(pseudo_file_field(content, "Uid:"), 1, UINT32_MAX),
    };
    copy_name(pseudo_file_field(content, "Name:"), status->name, sizeof status->name);
    free(content);
    return pid > 0;
}

// Takes over `folder`.
static bool list_numbered_entries(char *folder, id_list *ids)
{
    ids->count = 0;
    DIR *entries = opendir(folder);
    free(folder);
    if (entries == NULL) {
        return false;
    }
    for (struct dirent *entry = readdir(entries); entry != NULL; entry = readdir(entries)) {
        struct text name = text_of(entry->d_name);
        uint64_t id = 0;
        if (text_take_number(&name, INT32_MAX, &id) && name.size == 0) {
            ARRAY_PUSH(*ids, (int32_t)id);
        }
    }
    closedir(entries);
    ids_sort(ids);
    return ids->count > 0;
}

void process_list_all(const char *root, id_list *pids)
{
    list_numbered_entries(memory_format("%s/proc", root), pids);
}

bool process_list_threads(const char *root, int32_t pid, id_list *tids)
{
    return list_numbered_entries(memory_format("%s/proc/%d/task", root, pid), tids);
}

// Not every kernel has task/TID/children, so this asks every process for its parent.
void process_list_descendants(const char *root, int32_t pid, id_list *pids)
{
    id_list all = {0};
    process_list_all(root, &all);
    struct link {
        int32_t child;
        int32_t parent;
    };
    ARRAY(struct link) links = {0};
    ARRAY_EACH (each, all) {
        struct task_status status;
        if (*each != pid && process_read_status(root, *each, &status)) {
            ARRAY_PUSH(links, (struct link){*each, status.parent});
        }
    }

    pids->count = 0;
    for (size_t visited = 0; visited <= pids->count; visited++) {
        int32_t parent = visited == 0 ? pid : pids->items[visited - 1];
        ARRAY_EACH (link, links) {
            if (link->parent == parent) {
                ARRAY_PUSH(*pids, link->child);
            }
        }
    }
    ids_sort(pids);
    ARRAY_FREE(links);
    ARRAY_FREE(all);
}

bool process_list_cpus(const char *root, int32_t pid, id_list *cpus)
{
    char *content = pseudo_file_read("%s/proc/%d/status", root, pid);
    bool parsed = content != NULL &&
                  pseudo_file_parse_cpus(pseudo_file_field(content, "Cpus_allowed_list:"), cpus);
    free(content);

    // An affinity may name CPUs that the machine could have, but hasn't.
    id_list online = {0};
    if (parsed && process_list_online_cpus(root, &online)) {
        size_t kept = 0;
        ARRAY_EACH (cpu, *cpus) {
            if (ids_contain(&online, *cpu)) {
                cpus->items[kept++] = *cpu;
            }
        }
        cpus->count = kept;
    }
    ARRAY_FREE(online);
    return parsed;
}

bool process_list_online_cpus(const char *root, id_list *cpus)
{
    return pseudo_file_read_cpus(root, "sys/devices/system/cpu/online", cpus);
}

int process_count_cpus(const id_list *pids)
{
    size_t size = CPU_ALLOC_SIZE(MOST_CPUS);
    cpu_set_t *all = memory_new(1, size);
    cpu_set_t *own = memory_new(1, size);
    ARRAY_EACH (pid, *pids) {
        if (sched_getaffinity(*pid, size, own) == 0) {
            CPU_OR_S(size, all, all, own);
        }
    }
    int count = CPU_COUNT_S(size, all);
    free(all);
    free(own);
    return count;
}

static struct text column_text(struct text line, int index)
{
    line = text_trim(line);
    for (int column = 0; column < index; column++) {
        text_take_word(&line);
    }
    return text_take_word(&line);
}

// `count` columns of /proc/PID/stat, from `first` on.
static bool read_statistics(const char *root, int32_t pid, int first, int count, uint64_t *numbers)
{
    char *content = pseudo_file_read("%s/proc/%d/stat", root, pid);
    // The name may hold spaces and parentheses.
    struct text columns = text_of(content != NULL ? content : "");
    columns = text_after(columns, text_find_last(columns, ")"));
    bool parsed = true;
    for (int index = 0; index < count && parsed; index++) {
        struct text digits = column_text(columns, first + index - COLUMN_NAME);
        parsed = text_take_number(&digits, MOST_TICKS, &numbers[index]);
    }
    free(content);
    return parsed;
}

bool process_read_cpu_time(const char *root, int32_t pid, int64_t *own, int64_t *children)
{
    uint64_t ticks[4];
    if (!read_statistics(root, pid, COLUMN_TIMES, COUNT_OF(ticks), ticks)) {
        return false;
    }
    int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
    *own = (int64_t)(ticks[0] + ticks[1]) * tick;
    *children = (int64_t)(ticks[2] + ticks[3]) * tick;
    return true;
}

bool process_read_start(const char *root, int32_t pid, uint64_t *ticks)
{
    return read_statistics(root, pid, COLUMN_START, 1, ticks);
}

bool process_is_exiting(const char *root, int32_t pid)
{
    uint64_t flags = 0;
    return !read_statistics(root, pid, COLUMN_FLAGS, 1, &flags) || (flags & FLAG_EXITING) != 0;
}

// NSpid has an id for each namespace from that of /proc down to the process's own.
bool process_ids_are_ours(const char *root)
{
    char *content = pseudo_file_read("%s/proc/self/status", root);
    bool ours = content != NULL && !text_contains(pseudo_file_field(content, "NSpid:"), "\t");
    free(content);
    return ours;
}

static void list_socket_inodes(const char *root, int32_t pid, id_list *inodes)
{
    id_list descriptors = {0};
    list_numbered_entries(memory_format("%s/proc/%d/fd", root, pid), &descriptors);
    ARRAY_EACH (descriptor, descriptors) {
        char *path = memory_format("%s/proc/%d/fd/%d", root, pid, *descriptor);
        char target[64];
        ssize_t size = readlink(path, target, sizeof target);
        free(path);
        struct text link = {target, MAXIMUM(size, 0)};
        if (text_take(&link, "socket:[")) {
            ARRAY_PUSH(*inodes, (int32_t)column_number(link, 0, 0));
        }
    }
    ARRAY_FREE(descriptors);
}

// In these tables, column 3 is the state, where 0A is listening, and column 9 is the inode.
bool process_is_listening(const char *root, int32_t pid)
{
    static const char *const tables[] = {"tcp", "tcp6"};
    id_list inodes = {0};
    list_socket_inodes(root, pid, &inodes);
    bool listening = false;
    for (size_t i = 0; i < COUNT_OF(tables) && inodes.count > 0 && !listening; i++) {
        char *content = pseudo_file_read("%s/proc/%d/net/%s", root, pid, tables[i]);
        struct text rest = text_of(content == NULL ? "" : content);
        while (rest.size > 0 && !listening) {
            struct text line = pseudo_file_take(&rest, "\n");
            listening = text_equals(column_text(line, 3), "0A") &&
                        ids_contain(&inodes, (int32_t)column_number(column_text(line, 9), 0, 0));
        }
        free(content);
    }
    ARRAY_FREE(inodes);
    return listening;
}
