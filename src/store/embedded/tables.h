// The catalog's tables. docs/operations/store.md says how they fit together.
// Times are nanoseconds. `first` and `last` are both part of what they bound.
#pragma once

static const char CATALOG_TABLES[] =
    // No upload reaches further than `early` before its start, or `late` after it.
    "CREATE TABLE series (id INTEGER PRIMARY KEY, hash INTEGER UNIQUE, early INTEGER,"
    "    late INTEGER, has_timelines INTEGER, has_spans INTEGER, service BLOB, labels BLOB);"
    "CREATE INDEX series_by_service ON series (service);"

    // Where the uploads lay that retention has removed. It is kept by service, so that it outlives
    // the series of an instance that is gone.
    "CREATE TABLE losses (service BLOB PRIMARY KEY, first INTEGER, last INTEGER) WITHOUT ROWID;"

    // The uploads of a series that have one shape, and so can be merged.
    "CREATE TABLE strands (id INTEGER PRIMARY KEY, series INTEGER, shape BLOB, facets BLOB);"
    "CREATE INDEX strands_by_series ON strands (series);"

    // What tells a repeat, and answers for totals and stretches. The profile ran for `span` less
    // `gaps`, and holds times from `start` - `early` to `start` + `span` + `late`.
    "CREATE TABLE uploads (series INTEGER, start INTEGER, key INTEGER, strand INTEGER,"
    "    span INTEGER, gaps INTEGER, early INTEGER, late INTEGER, totals BLOB, stretch BLOB,"
    "    PRIMARY KEY (series, start, key)) WITHOUT ROWID;"

    // What expires together: the uploads of a strand that start in one hour. Age counts from
    // `born`.
    "CREATE TABLE hours (strand INTEGER, hour INTEGER, born INTEGER, uploads INTEGER,"
    "    has_detail INTEGER, PRIMARY KEY (strand, hour)) WITHOUT ROWID;"
    "CREATE INDEX hours_by_age ON hours (has_detail, born);"

    // See block.h. A small block's bytes are a payload, and a larger one's are a file.
    "CREATE TABLE blocks (id INTEGER PRIMARY KEY, strand INTEGER, level INTEGER, hour INTEGER,"
    "    kind INTEGER, state INTEGER, flags INTEGER, first INTEGER, last INTEGER, rows INTEGER,"
    "    size INTEGER, checksum INTEGER);"
    "CREATE INDEX blocks_by_place ON blocks (strand, level, hour);"
    "CREATE TABLE payloads (id INTEGER PRIMARY KEY, bytes BLOB);"

    // The totals of a bucket's uploads, which start from `first` to `last`.
    "CREATE TABLE tallies (strand INTEGER, level INTEGER, hour INTEGER, first INTEGER,"
    "    last INTEGER, profiles INTEGER, length INTEGER, totals BLOB,"
    "    PRIMARY KEY (strand, level, hour)) WITHOUT ROWID;"

    // See chores.h.
    "CREATE TABLE chores (strand INTEGER, level INTEGER, hour INTEGER, pending INTEGER,"
    "    passes INTEGER, due INTEGER, PRIMARY KEY (strand, level, hour)) WITHOUT ROWID;"
    "CREATE INDEX chores_by_turn ON chores (pending > 0, level, due);";
