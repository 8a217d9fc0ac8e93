// Errors and notes. A function that can fail returns false and fills its caller's error.
// Both may quote the input, so whoever shows them must escape them.
#pragma once

#include <stdbool.h>

#include "base/array.h"

// Whose fault it is, which decides a server's status.
enum error_kind {
    ERROR_INPUT,       // what was given can't be used
    ERROR_ADDRESS,     // the same for a URL or an address, which only a flag gives
    ERROR_TOO_LARGE,   // it passes a limit
    ERROR_BUSY,        // the same may work in a moment
    ERROR_UNAVAILABLE, // a disk is full or failing, or another server is away
    ERROR_CANCELLED,
};

struct error {
    enum error_kind kind;
    char cause[768];  // what is wrong, and where: "perf.txt:12: the line ends early"
    char remedy[512]; // what to do about it, as whole sentences
};

// Fills the error and returns false, so that a caller can `return error_set(...)`.
bool error_set(struct error *error, const char *remedy, const char *cause_format, ...)
    __attribute__((format(printf, 3, 4)));

// error_set() gives ERROR_INPUT. This changes that, and returns false too.
static inline bool error_mark(struct error *error, enum error_kind kind)
{
    error->kind = kind;
    return false;
}

// Sentences for the user, such as warnings. The list owns them. All zeroes is an empty list.
typedef ARRAY(char *) note_list;

// Adds a note, unless the list has the same one.
void notes_add(note_list *notes, const char *format, ...) __attribute__((format(printf, 2, 3)));
void notes_free(note_list *notes);
