#include "formats/corecast/compact.h"

#include <sys/stat.h>

#include "formats/corecast/assembly.h"
#include "formats/corecast/ledger.h"
#include "formats/corecast/stream.h"

#define LEVEL 6

// Segments are merged until they have so many rows, or so many names, frames and stacks.
#define MERGED_ROWS 131072
#define MERGED_ENTRIES 50000

struct compactor {
    struct ledger ledger;
    struct profile *piece;
    struct assembly assembly;
    size_t rows;
    note_list warnings;
};

static bool write_merged(struct compactor *compactor, struct error *error)
{
    struct profile *piece = compactor->piece;
    assembly_finish(&compactor->assembly);
    ARRAY_APPEND(piece->timelines, compactor->assembly.timelines.items,
                 compactor->assembly.timelines.count);
    bool success = ledger_append(&compactor->ledger, piece, error);
    piece->timelines.count = 0;
    assembly_free(&compactor->assembly);
    piece->spans.spans.count = 0;
    piece->spans.resources.count = 0;
    dictionary_free(&piece->dictionary);
    dictionary_init(&piece->dictionary);
    compactor->rows = 0;
    return success;
}

static bool add_segment(void *context, struct segment *segment, bool starts, struct error *error)
{
    (void)starts;
    struct compactor *compactor = context;
    assembly_add(&compactor->assembly, segment, &compactor->piece->spans);
    for (enum table_id id = TABLE_INSTANCE; id <= TABLE_SPANS; id++) {
        compactor->rows += segment->tables[id].count;
    }
    const struct dictionary *dictionary = &compactor->piece->dictionary;
    size_t entries = dictionary->strings.entries.count + dictionary->frames.entries.count +
                     dictionary->stacks.entries.count;
    return (compactor->rows < MERGED_ROWS && entries < MERGED_ENTRIES) ||
           write_merged(compactor, error);
}

// Someone may have moved, removed, replaced or linked it meanwhile.
static bool is_still_there(const struct destination *finished)
{
    struct stat written;
    struct stat named;
    return finished->target != NULL && fstat(finished->descriptor, &written) == 0 &&
           lstat(finished->target, &named) == 0 && written.st_dev == named.st_dev &&
           written.st_ino == named.st_ino && written.st_nlink == 1;
}

static bool rewrite(struct compactor *compactor, struct input *input, struct error *error)
{
    struct segment_sink sink = {add_segment, compactor};
    struct profile *piece = compactor->piece;
    if (!corecast_stream(input, &piece->dictionary, &sink, &compactor->warnings, error)) {
        return false;
    }
    piece->warnings = compactor->warnings;
    compactor->warnings = (note_list){0};
    return write_merged(compactor, error) && ledger_end(&compactor->ledger, error);
}

void compact_file(const struct destination *finished)
{
    if (!is_still_there(finished)) {
        return;
    }
    struct error ignored;
    struct compactor compactor = {.ledger.level = LEVEL, .piece = profile_new()};
    struct destination *smaller = &compactor.ledger.destination;
    struct input *input = input_open(finished->target, NULL, &ignored);
    if (destination_open(smaller, finished->target, &ignored) && input != NULL &&
        rewrite(&compactor, input, &ignored) && smaller->size < finished->size &&
        is_still_there(finished)) {
        destination_publish(smaller, &ignored);
    }
    destination_close(smaller);
    input_close(input);
    notes_free(&compactor.warnings);
    assembly_free(&compactor.assembly);
    profile_free(compactor.piece);
}
