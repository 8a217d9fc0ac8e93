// A child that waits to be released before it runs its command, so that its parent can first put it
// in a cgroup or open events on it.
#pragma once

#include <sys/types.h>

#include "base/error.h"

// Like fork(), and gives each side its end of a channel. Negative on failure.
pid_t child_fork(int *channel, struct error *error);

// For the child. It exits without running the command if the parent closes its end instead.
// The parent may have threads, so this takes no lock and allocates nothing.
_Noreturn void child_run(int channel, char *const *command);

// For the parent. It closes the channel, and fails if the child can't run `program`.
bool child_release(int channel, const char *program, struct error *error);
