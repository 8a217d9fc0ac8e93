#include "cli/common/interruptions.h"

#include <stddef.h>

volatile sig_atomic_t interruptions;

static void interruption_count(int number)
{
    (void)number;
    interruptions = interruptions < 2 ? interruptions + 1 : 2;
}

void interruptions_catch(void)
{
    struct sigaction action = {.sa_handler = interruption_count, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        sigaction(SIGHUP, &action, NULL);
    }
}

sigset_t interruptions_of_server(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}
