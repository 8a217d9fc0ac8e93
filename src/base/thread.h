// Threads that work in the background.
#pragma once

#include <pthread.h>

#include "base/error.h"

// It blocks every signal, so that they go on reaching the thread that waits for them.
bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context,
                  struct error *error);
