// A file or stdin as a stream of unpacked bytes or lines. It holds only what is being looked at.
// Text that it hands out lives until the next peek or line.
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"

#define INPUT_LINE_LIMIT_MIB 1
#define INPUT_CUT_REMEDY "Copy the file again, or wait until its writer has finished."

struct input;

// "-" is stdin. NULL on failure. `progress` may be NULL, and must outlive the input.
struct input *input_open(const char *path, const struct progress *progress, struct error *error);
// Bytes in memory, as they are. They must outlive the input.
struct input *input_open_memory(struct text bytes, const char *name);
void input_close(struct input *input); // accepts NULL

// How much memory the rows may take that a format with packing of its own makes of these bytes.
// 0, the default, leaves that to the format.
void input_set_row_limit(struct input *input, uint64_t limit);
uint64_t input_row_limit(const struct input *input);

// The path, or "stdin".
const char *input_name(const struct input *input);

// How many unpacked bytes have been passed.
uint64_t input_offset(const struct input *input);

// How many bytes of the file itself have been read to give those; it may be somewhat ahead.
uint64_t input_packed_offset(const struct input *input);

// Shows what comes next without passing it: `wanted` bytes or more, and fewer only at the end.
// The caller bounds `wanted`.
bool input_peek(struct input *input, size_t wanted, struct text *bytes, struct error *error);

// Passes bytes that the last peek showed.
void input_skip(struct input *input, size_t count);

// When the file was last written, since the epoch. 0 for a pipe, and for bytes in memory.
int64_t input_modified(const struct input *input);

// Allows input_read_at(), for a format whose index comes last. Call it before passing any byte.
// A pipe or a packed file is first copied to a temporary file without a name, in $TMPDIR.
bool input_allow_reading_at(struct input *input, struct error *error);

// Reads bytes from anywhere without passing them, and returns how many there were.
size_t input_read_at(const struct input *input, uint64_t offset, void *buffer, size_t size);

struct line {
    struct text text; // without its "\n"
    uint64_t number;  // from 1
    bool terminated;  // only the last line can lack its "\n"
};

enum line_status {
    LINE_READ,
    LINE_END,
    LINE_FAILED,
};

enum line_status input_read_line(struct input *input, struct line *line, struct error *error);

// Where copies of inputs go: TMPDIR, or else /tmp.
const char *input_temporary_folder(void);

// Opens a new file there, which has no name. -1, with errno, on failure.
int input_open_temporary(void);
