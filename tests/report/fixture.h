// A made-up forecast of any size, and its reports as text.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "report/forecast/forecast.h"

// Sizes go down from 2 cores in even steps, and the middle one is advised. The last endpoint
// binds. Every name starts with `name`. With no endpoints there are no spans, and no advice.
struct forecast *fixture_new(size_t endpoints, size_t candidates, const char *name);
void fixture_free(struct forecast *forecast);

// Release each with free().
char *fixture_json(const struct forecast *forecast);
char *fixture_terminal(const struct forecast *forecast, struct terminal terminal);
char *fixture_html(const struct forecast *forecast);

#define assert_contains(text, part) assert_non_null(strstr(text, part))
#define assert_lacks(text, part) assert_null(strstr(text, part))
