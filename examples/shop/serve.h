// The ways of serving. None of them returns.
#pragma once

void serve_thread_per_connection(int listener);
void serve_thread_per_request(int listener);
void serve_process_per_request(int listener);

// A dispatcher hands each readable connection to the pool, which must have been started.
void serve_pool(int listener);

// One thread runs every request, and waits are timers.
void serve_loop(int listener);
