// Ways to run a task on another thread.
#pragma once

typedef void *task_function(void *argument);

// Runs the task on a new, detached thread.
void thread_start(task_function *function, void *argument);

// Starts the process's one pool of workers, which take tasks first in, first out.
void pool_start(int workers);

void pool_submit(task_function *function, void *argument);
