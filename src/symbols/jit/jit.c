#include "symbols/jit/jit.h"

#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/text.h"
#include "base/units.h"
#include "host/file.h"
#include "host/process.h"

// Asking a JVM holds up the recorder, and costs the JVM as much. After a first allowance for its
// warm-up, it gets this share of the time.
#define ASKING_ALLOWANCE (150 * MILLISECOND)
#define ASKING_SHARE 400
#define ASKING_PATIENCE (100 * MILLISECOND)
#define ASKING_PAUSE (50 * MILLISECOND)
// New code can take the place of old without any address going unnamed.
#define MAP_LIFETIME (10 * SECOND)

enum runtime jit_runtime_of(const char *name)
{
    struct text text = text_of(name);
    if (text_equals(text, "node") || text_equals(text, "nodejs") ||
        text_starts_with(text, "libnode.so")) {
        return RUNTIME_NODE;
    }
    if (text_equals(text, "libjvm.so")) {
        return RUNTIME_JVM;
    }
    return text_equals(text, "libcoreclr.so") ? RUNTIME_DOTNET : RUNTIME_OTHER;
}

static time_t read_start(int32_t pid, time_t otherwise)
{
    uint64_t ticks = 0;
    if (!process_read_start(HOST_ROOT, pid, &ticks)) {
        return otherwise;
    }
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    int64_t boot = (calendar_now() - up.tv_sec * SECOND - up.tv_nsec) / SECOND;
    return boot + ticks / sysconf(_SC_CLK_TCK);
}

struct jit *jit_new(int32_t pid, enum runtime runtime, bool may_ask, time_t recording_start)
{
    struct jit *jit = NEW(struct jit, 1);
    jit_map_init(&jit->map);
    jit->runtime = runtime;
    jit->pid = pid;
    jit->credit = ASKING_ALLOWANCE;

    struct task_status status;
    if (!process_read_status(HOST_ROOT, pid, &status)) {
        status = (struct task_status){.namespace_tid = pid, .user = geteuid()};
    }
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/root/tmp", pid);
    jit->source = (struct jit_source){
        .directory = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
        .pid = status.namespace_tid,
        .user = status.user,
        .started = read_start(pid, recording_start) - 1, // for the rounding of both times
        .rewrites = runtime == RUNTIME_JVM,
    };
    jit->may_ask = may_ask && runtime == RUNTIME_JVM && jit->source.directory >= 0;
    jit->skips_callers = runtime == RUNTIME_JVM && jit->source.directory >= 0 &&
                         !jvm_has_flag(pid, "-XX:+PreserveFramePointer");
    // The process has ended, or is out of reach. Unless it had a namespace, its /tmp is ours.
    if (jit->source.directory < 0 && jit->source.pid == pid) {
        jit->source.directory = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
    }
    return jit;
}

void jit_free(struct jit *jit)
{
    if (jit == NULL) {
        return;
    }
    jvm_free(&jit->jvm, &jit->source);
    jit_map_free(&jit->map);
    file_close(&jit->source.directory);
    free(jit);
}

static void update(struct jit *jit, struct account *account)
{
    jit_map_update(&jit->map, &jit->source);
    if (jit->map.damaged_lines > 0 || jit->map.overflowed) {
        char name[40];
        snprintf(name, sizeof name, "/tmp/perf-%d.map", jit->source.pid);
        account_add(account, jit->map.overflowed ? FAULT_LARGE_MAP : FAULT_DAMAGED_MAP, name);
        jit->map.damaged_lines = 0;
        jit->map.overflowed = false;
    }
}

static void ask_if_due(struct jit *jit, bool missed, struct account *account)
{
    int64_t now = calendar_monotonic();
    int64_t since = now - jit->asked;
    int64_t credit = MINIMUM(jit->credit + since / ASKING_SHARE, ASKING_ALLOWANCE);
    if (since < (missed ? ASKING_PAUSE : MAP_LIFETIME) || credit <= 0) {
        return;
    }
    if (jvm_ask(&jit->jvm, jit->pid, &jit->source, ASKING_PATIENCE)) {
        update(jit, account);
    }
    jit->asked = calendar_monotonic();
    jit->credit = credit - (jit->asked - now);
}

const struct jit_entry *jit_find(struct jit *jit, uint64_t address, uint64_t sample,
                                 struct account *account)
{
    if (jit->sample != sample) {
        jit->sample = sample;
        update(jit, account);
    }
    // The JVM would write through whatever stands in its map's place.
    if (jit->may_ask && !jit->jvm.refused && jit->map.status != JIT_UNTRUSTED) {
        ask_if_due(jit, jit_map_find(&jit->map, address) == NULL, account);
    }
    return jit_map_find(&jit->map, address);
}

enum fault jit_fault(const struct jit *jit)
{
    static const enum fault missing[] = {
        [RUNTIME_OTHER] = FAULT_NO_MAP,
        [RUNTIME_NODE] = FAULT_NO_NODE_MAP,
        [RUNTIME_JVM] = FAULT_NO_JVM_MAP,
        [RUNTIME_DOTNET] = FAULT_NO_DOTNET_MAP,
    };
    if (jit->map.status == JIT_READ) {
        return jit->runtime == RUNTIME_JVM ? FAULT_NOT_IN_JVM_MAP : FAULT_NOT_IN_MAP;
    }
    return jit->map.status == JIT_UNTRUSTED ? FAULT_UNTRUSTED_MAP : missing[jit->runtime];
}
