// The runtimes whose rules are known, and what a process of one is given to run on.
#pragma once

#include "runtime/cpus.h"

enum runtime_kind {
    RUNTIME_UNKNOWN,
    RUNTIME_DOTNET,
    RUNTIME_JVM,
    RUNTIME_GO,
    RUNTIME_NODE,
    RUNTIME_OPENMP,
    RUNTIME_KIND_COUNT,
};

const char *runtime_name(enum runtime_kind kind);  // for flags and JSON: "dotnet"
const char *runtime_title(enum runtime_kind kind); // for sentences: ".NET"
enum runtime_kind runtime_find(const char *name);

// For Go it is the `go` line of go.mod, which decides the defaults. For .NET, 4.x is the Framework.
// All zeroes is unknown, and gets today's rules.
struct runtime_version {
    int major;
    int minor;
    int patch;
};

// "8", "17.0.15+6", "v20.1.0", "go1.25", "net8.0". What follows the numbers is passed over.
bool runtime_version_parse(const char *text, struct runtime_version *version);

// False for an unknown version.
bool runtime_version_before(struct runtime_version version, int major, int minor, int patch);

#define GROUP_CPUS 64       // in a processor group of Windows, and so in an affinity mask
#define NODE_POOL_THREADS 4 // the default of both its pools
#define LIBUV_MOST_THREADS 1024

enum runtime_os {
    RUNTIME_LINUX,
    RUNTIME_WINDOWS,
};

struct runtime_process {
    enum runtime_kind kind;
    struct runtime_version version;
    enum runtime_os os;
    int machine_cpus;
    struct cpus allowed; // its affinity or cpuset; never empty
    double quota;        // in cores; 0 for none
    // Its limit, or else the machine's; 0 when unknown, which counts as ample.
    uint64_t memory_bytes;
};

// A process on Linux that has the whole of a machine.
struct runtime_process runtime_process_on(enum runtime_kind kind, int machine_cpus);

// The allowed CPUs, or the quota rounded up if that is less.
int runtime_process_cpus(const struct runtime_process *process);
