// The signals that ask a command to end: SIGINT, SIGTERM, and SIGHUP unless nohup has ignored it.
#pragma once

#include <signal.h>

// How many have come, counted up to 2.
extern volatile sig_atomic_t interruptions;

void interruptions_catch(void);

// SIGINT and SIGTERM, for a server to block and wait for.
sigset_t interruptions_of_server(void);
