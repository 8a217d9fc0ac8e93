// The cache lines that one access touches while some of the loops around it run. Arrays are taken
// to start at the start of a line.
#pragma once

#include "expect/nest.h"

struct lattice_axis {
    double stride; // in bytes, above 0
    double count;
    int depth; // of its loop
};

struct lattice {
    const struct nest *nest;
    size_t node;
    size_t top; // the node whose run this is part of
    int first_free;
    double line_bytes;
    struct bounds indices[MOST_DEPTH];

    double start;                         // the lowest address
    double span;                          // from there to the end of the last element
    struct lattice_axis axes[MOST_DEPTH]; // one for each loop that moves it, by ascending stride
    int axis_count;

    // The same, as runs without a gap of a whole line, which repeat along `rows`.
    double run_bytes;
    struct lattice_axis rows[MOST_DEPTH];
    int row_count;
    uint64_t pitch; // divides every distance between runs; 0 for a single run

    double run_lines;
    double lines; // in the box around it
    bool ragged;  // a bound or a condition cuts into the box, as a triangle does
};

// The loops from the depth `first_free` run in full, and those outside it stand at `indices`.
// Returns false if the access isn't reached.
bool lattice_init(struct lattice *lattice, const struct nest *nest, size_t node, size_t top,
                  int first_free, const struct bounds *indices, double line_bytes);

// Lines are numbered from the start of the array.
bool lattice_holds(const struct lattice *lattice, double line);

// A line of the box. Successive draws cover it evenly.
double lattice_draw(const struct lattice *lattice, size_t draw);

// Whether the two differ at most in where they start.
bool lattice_is_parallel(const struct lattice *a, const struct lattice *b);
