// A few names for a message, as in "a, b, c". All zeroes is an empty listing.
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/intern.h"

struct listing {
    char text[256];
    bool is_full; // and ends in "..."
};

static inline void listing_add(struct listing *listing, const char *name)
{
    if (listing->is_full) {
        return;
    }
    size_t used = strlen(listing->text);
    listing->is_full = used + strlen(name) + sizeof ", , ..." > sizeof listing->text;
    snprintf(listing->text + used, sizeof listing->text - used, "%s%s", used > 0 ? ", " : "",
             listing->is_full ? "..." : name);
}

// One in which each name comes once.
struct name_listing {
    struct intern_table seen; // the caller frees it
    struct listing listing;
};

// Leaves out "".
static inline void name_listing_add(struct name_listing *names, const char *name)
{
    size_t known = names->seen.entries.count;
    if (name[0] != '\0' && intern_add_text(&names->seen, name) == known) {
        listing_add(&names->listing, name);
    }
}
