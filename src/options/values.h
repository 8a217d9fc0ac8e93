// The one syntax of each kind of value that a flag takes. Each function returns false for any other
// text, and for a value outside `least` to `most`.
#pragma once

#include "base/error.h"
#include "base/units.h"

#define WANTS_MOMENT "Unix seconds, RFC 3339 or now-1h"
#define WANTS_SELECTOR "a selector, such as '{service_name=\"shop\"}'"
#define WANTS_CORES "cores from 0.01 to 1024, such as 1.5 or 1500m"

// Whole numbers from 1.
bool flag_parse_count(const char *value, size_t most, size_t *count);
bool flag_parse_int(const char *value, int most, int *count);

bool flag_parse_number(const char *value, double least, double most, double *number);

// "5" or "5%", as a share. The bounds are percentages.
bool flag_parse_percent(const char *value, double least, double most, double *share);

// As WANTS_CORES says.
bool flag_parse_cores(const char *value, double *cores);

// A bare number counts in seconds.
bool flag_parse_duration(const char *value, int64_t least, int64_t most, int64_t *duration);

bool flag_parse_size(const char *value, uint64_t least, uint64_t most, uint64_t *bytes);

// As WANTS_MOMENT says, and not before 1970.
bool flag_parse_moment(const char *value, int64_t *time);

// A file or a folder to write. "-" isn't one.
bool flag_parse_output(const char *value, const char **path);

// The same for HTML. A name that promises another format isn't one.
bool flag_parse_page(const char *value, const char **path);

// Whether a file's name has an ending such as ".svg", in either case.
bool flag_has_ending(const char *path, const char *ending);

// The value's place among the names, some of which may be NULL. -1 if it isn't there.
int flag_find_choice(const char *value, const char *const *names, size_t count);

// Hands each item of "a,b" or "a, b" to `read`.
bool flag_parse_list(const char *value, bool (*read)(void *target, const char *item), void *target);

// Refuses the times of --from and --to, unless they are in order.
bool flag_check_range(int64_t from, int64_t to, struct error *error);
