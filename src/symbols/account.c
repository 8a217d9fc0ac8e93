#include "symbols/account.h"

#include <string.h>

#include "base/text.h"

#define NEGLIGIBLE_SHARE 0.005

enum {
    MODULE_LIMIT = 256,
    SHOWN_MODULES = 3,
};

// Each follows the names of the modules.
static const char *const explanations[FAULT_COUNT] = {
    [FAULT_STRIPPED] = "the symbols were stripped. Install the debug package (libc6-dbg for libc, "
                       "otherwise NAME-dbgsym or NAME-debuginfo), or give the folder of the debug "
                       "files with --debug-dir.",
    [FAULT_UNREACHABLE] = "the file was deleted or replaced, or can't be read. Record as root, or "
                          "restart the service so that it runs the file that is there now.",
    [FAULT_DAMAGED] = "the ELF file is damaged. Install or build it again.",
    [FAULT_FOREIGN] = "the code is 32-bit, or for another architecture. Run a 64-bit build.",
    [FAULT_UNMAPPED] = "nothing is known to be mapped at their addresses. The process ended too "
                       "soon, or belongs to another user: record as root.",
    [FAULT_KERNEL_HIDDEN] = "/proc/kallsyms hides its addresses. Record as root or with "
                            "CAP_SYSLOG, and with the sysctl kernel.kptr_restrict below 2.",
    [FAULT_KERNEL_UNLISTED] = "/proc/kallsyms didn't list the code when recording began. For BPF "
                              "programs, set the sysctl net.core.bpf_jit_kallsyms=1.",
    [FAULT_NO_MAP] = "the code was made at run time. Have the runtime write /tmp/perf-PID.map.",
    [FAULT_NO_NODE_MAP] = "Node wrote no map of its compiled code. Start it with --perf-basic-prof "
                          "--interpreted-frames-native-stack.",
    [FAULT_NO_JVM_MAP] = "the JVM wrote no map of its compiled code. Record it by its PID, as root "
                         "or as its user and without -XX:+DisableAttachMechanism, or run 'jcmd PID "
                         "Compiler.perfmap' first. Both need Java 17 or later.",
    [FAULT_NO_DOTNET_MAP] = ".NET wrote no map of its compiled code. Start it with "
                            "DOTNET_PerfMapEnabled=3.",
    [FAULT_UNTRUSTED_MAP] = "/tmp/perf-PID.map was ignored. It must be a readable, regular file "
                            "with one link, owned by the process's user or by root. Remove it, and "
                            "restart the process.",
    [FAULT_NOT_IN_MAP] = "/tmp/perf-PID.map doesn't list the code. For Node, use --perf-basic-prof "
                         "and not --perf-basic-prof-only-functions.",
    [FAULT_NOT_IN_JVM_MAP] = "the JVM compiled the code after it last wrote its map. Record once "
                             "it has warmed up, or run 'jcmd PID Compiler.perfmap' again.",
    [FAULT_PRECOMPILED] = "precompiled .NET code isn't in the map. Start the process with "
                          "DOTNET_ReadyToRun=0 and DOTNET_PerfMapEnabled=3.",

    [FAULT_SHORT_COPY] = "they are deeper than the part of the stack that is copied. Record with "
                         "--stacks dwarf, which copies more, or build with "
                         "-fno-omit-frame-pointer.",
    [FAULT_NO_RULE] = "the code has neither unwinding rules nor frame pointers. Build it with "
                      "-fasynchronous-unwind-tables or -fno-omit-frame-pointer.",
    [FAULT_NO_FRAME_POINTER] = "the code keeps no frame pointers. Record with --stacks dwarf, or "
                               "build with -fno-omit-frame-pointer.",
    [FAULT_NO_JVM_FRAME_POINTER] = "compiled Java code keeps no frame pointers. Start the JVM with "
                                   "-XX:+PreserveFramePointer.",
    [FAULT_TOO_DEEP] = "they have more frames than are followed: 1,024 in a copied stack, and "
                       "otherwise as many as the sysctl kernel.perf_event_max_stack allows.",

    [FAULT_LARGE_DWARF] =
        "lines and inlined frames are left out, because the DWARF is large. "
        "Record with --debug-dir and any folder to read it all, which takes more memory.",
    [FAULT_SKIPPED_CALLERS] = "callers may be missing from stacks. Start the JVM with "
                              "-XX:+PreserveFramePointer.",
    [FAULT_DAMAGED_DWARF] = "lines and inlined frames are left out, because the DWARF is damaged "
                            "or incomplete. Install or build it again.",
    [FAULT_DAMAGED_MAP] = "some lines aren't of the form 'START SIZE NAME', and were skipped. See "
                          "that only the runtime writes to the file.",
    [FAULT_LARGE_MAP] = "the map is too large, and only part of it was read. Restart the process.",
};

void account_add(struct account *account, enum fault fault, const char *module)
{
    if (fault == FAULT_NONE) {
        return;
    }
    struct tally *tally = &account->tallies[fault];
    tally->count++;
    uint32_t id = intern_find(&tally->modules, module, strlen(module));
    if (id == NO_ID && tally->by_module.count < MODULE_LIMIT) {
        id = intern_add_text(&tally->modules, module);
        ARRAY_PUSH(tally->by_module, 0);
    }
    if (id < tally->by_module.count) {
        tally->by_module.items[id]++;
    }
}

// The modules with the greatest counts: "nginx, libssl.so.3, libz.so.1 and others".
static char *list_modules(const struct tally *tally)
{
    bool listed[MODULE_LIMIT] = {false};
    char *list = memory_format("%s", "");
    for (size_t rank = 0; rank < MINIMUM(tally->by_module.count, SHOWN_MODULES); rank++) {
        size_t best = NO_ID;
        for (size_t id = 0; id < tally->by_module.count; id++) {
            if (!listed[id] &&
                (best == NO_ID || tally->by_module.items[id] > tally->by_module.items[best])) {
                best = id;
            }
        }
        listed[best] = true;
        bool has_others = rank + 1 == SHOWN_MODULES && tally->by_module.count > SHOWN_MODULES;
        char *longer =
            memory_format("%s%s%s%s", list, rank > 0 ? ", " : "",
                          intern_text(&tally->modules, best), has_others ? " and others" : "");
        free(list);
        list = longer;
    }
    return list;
}

void account_explain(const struct account *account, note_list *notes)
{
    for (enum fault fault = FAULT_STRIPPED; fault < FAULT_COUNT; fault++) {
        const struct tally *tally = &account->tallies[fault];
        bool is_of_frames = fault < FAULT_SHORT_COPY;
        bool is_of_files = fault >= FAULT_LARGE_DWARF;
        uint64_t total = is_of_frames ? account->frames : account->stacks;
        double share = (double)tally->count / MAXIMUM(total, 1);
        bool is_alarming = is_of_files || fault == FAULT_DAMAGED || fault == FAULT_UNTRUSTED_MAP;
        if (tally->count == 0 || (share < NEGLIGIBLE_SHARE && !is_alarming)) {
            continue;
        }
        char *modules = list_modules(tally);
        if (is_of_files) {
            notes_add(notes, "In %s, %s", modules, explanations[fault]);
        } else {
            notes_add(notes, "%.1f%% of %s, in %s: %s", 100 * share,
                      is_of_frames ? "frames have no name" : "stacks are cut off", modules,
                      explanations[fault]);
        }
        free(modules);
    }
}

bool account_wrote(const char *note)
{
    for (enum fault fault = FAULT_STRIPPED; fault < FAULT_COUNT; fault++) {
        if (text_ends_with(text_of(note), explanations[fault])) {
            return true;
        }
    }
    return false;
}

void account_free(struct account *account)
{
    for (size_t fault = 0; fault < FAULT_COUNT; fault++) {
        intern_free(&account->tallies[fault].modules);
        ARRAY_FREE(account->tallies[fault].by_module);
    }
}
