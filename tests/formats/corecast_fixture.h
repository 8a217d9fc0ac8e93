// Seeded recordings that use every member of the model, and ways to write and compare them.
#pragma once

#include "base/random.h"
#include "fixture.h"
#include "formats/corecast/envelope.h"
#include "formats/corecast/writer.h"

#define PIECE_START (INT64_C(1700000000) * SECOND)

// Adds the `number`th second of a recording, with `rows` samples, events and spans, to the profile.
// Pieces that are added to one profile make the whole that a reader should find.
void piece_add(struct profile *profile, uint64_t seed, int number, size_t rows);
struct profile *piece_new(uint64_t seed, int number, size_t rows);
struct profile *whole_new(uint64_t seed, int pieces, size_t rows);

// Everything but the source's name and the warnings, with ids spelled out. Release it with free().
// It checks each id and index on its way.
char *profile_describe(const struct profile *profile);
void assert_same_profile(const struct profile *a, const struct profile *b);

// An empty folder, and a path in it.
struct folder {
    char name[64];
    char path[96];
};
int folder_set_up(void **state);
int folder_tear_down(void **state);
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, folder_set_up, folder_tear_down)

byte_list file_bytes(const char *path);
void writer_add(struct corecast_writer *writer, struct profile *piece); // frees the piece

// NULL if it is refused, and then the error has the file's name and a remedy.
struct profile *recording_try(struct text bytes, struct error *error);
struct profile *recording_read(const char *path);
