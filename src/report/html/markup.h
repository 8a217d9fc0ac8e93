// Writes HTML. Markup comes only from literals; all other text goes through here and is escaped.
#pragma once

#include <stdio.h>

#include "base/units.h"
#include "report/text/table.h"

// Writes <TAG>text</TAG>. `tag` is a literal, and may carry attributes: "p class='note'".
void markup_element(FILE *out, const char *tag, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Opens a page, with the stylesheet and a policy that allows nothing else.
void markup_begin_page(FILE *out, const char *title);
void markup_end_page(FILE *out);

void markup_begin_section(FILE *out, const char *id, const char *heading);
void markup_end_section(FILE *out);

void markup_list(FILE *out, const note_list *notes);
void markup_warnings(FILE *out, const note_list *warnings); // nothing for none

// One of a "dl class='tiles'". Takes over `detail`.
void markup_tile(FILE *out, const char *label, struct short_text value, char *detail);

void markup_table(FILE *out, const struct table *table);
