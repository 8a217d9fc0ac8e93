// Finding a type of value among those of a source.
#pragma once

#include "profile/sink.h"
#include "query/listing.h"

#define NO_COLUMN SIZE_MAX

// Its place among a sample's values, or NO_COLUMN.
size_t source_find_type(const struct sample_source *source, const char *type);

// The type that was asked for, or for NULL the source's default. Release it with free().
char *source_choose_type(const struct sample_source *source, const char *asked);

struct listing source_list_types(const struct sample_source *source);

// Fills the error for a source that lacks the type. Returns false.
bool source_refuse_type(const struct sample_source *source, const char *type, struct error *error);
