// A table with a request in each row. Its header says what the columns hold.
#include <inttypes.h>

#include "base/units.h"
#include "formats/format.h"
#include "formats/requests/csv_row.h"
#include "formats/requests/request_log.h"

#define ROW_LIMIT ((size_t)INPUT_LINE_LIMIT_MIB << 20)
#define MOST_TITLE_ROWS 30
#define NO_PLACE SIZE_MAX

struct header {
    char separator;
    size_t offset; // in the file
    size_t width;
    size_t fields;              // how many it has a column for
    struct entry entry;         // the columns, with no text yet
    size_t places[FIELD_COUNT]; // of each field's column
    size_t filter;              // the column that tells requests from other rows, or NO_PLACE
};

struct reader {
    struct request_log log;
    struct header header;
    struct csv_row names; // the header's
    struct csv_row row;
    uint64_t line;
};

static size_t find_name(const struct csv_row *row, const char *name)
{
    for (size_t place = 0; place < row->cells.count; place++) {
        if (column_is_named(row->cells.items[place], name)) {
            return place;
        }
    }
    return NO_PLACE;
}

static void use_column(struct header *header, enum field field, size_t place, int64_t unit)
{
    if (place != NO_PLACE) {
        entry_set(&header->entry, field, text_of(""), unit);
        header->places[field] = place;
    }
}

// JMeter stamps a request's start, and k6 its end. Both count in milliseconds.
static void recognise_writer(struct header *header, const struct csv_row *row)
{
    if (find_name(row, "timestamp") != NO_PLACE && find_name(row, "elapsed") != NO_PLACE &&
        find_name(row, "label") != NO_PLACE) {
        header->entry.writer = WRITER_JMETER;
        header->filter = find_name(row, "responsemessage");
        use_column(header, FIELD_START, find_name(row, "timestamp"), 0);
        use_column(header, FIELD_DURATION, find_name(row, "elapsed"), MILLISECOND);
    } else if (find_name(row, "metricname") != NO_PLACE &&
               find_name(row, "metricvalue") != NO_PLACE) {
        header->entry.writer = WRITER_K6;
        header->filter = find_name(row, "metricname");
        use_column(header, FIELD_END, find_name(row, "timestamp"), 0);
        use_column(header, FIELD_DURATION, find_name(row, "metricvalue"), MILLISECOND);
        use_column(header, FIELD_ENDPOINT, find_name(row, "name"), 0);
    } else if (find_name(row, "msec") != NO_PLACE && find_name(row, "requesttime") != NO_PLACE) {
        header->entry.writer = WRITER_NGINX;
        use_column(header, FIELD_DURATION, find_name(row, "requesttime"), SECOND);
    }
}

static struct header read_header(const struct csv_row *row, char separator)
{
    struct header header = {.separator = separator, .width = row->cells.count, .filter = NO_PLACE};
    for (size_t place = 0; place < row->cells.count; place++) {
        struct column column = column_from_name(row->cells.items[place]);
        // One that says its unit is better than any that doesn't.
        column.rank += column.field == FIELD_DURATION && column.unit != 0 ? 1000 : 0;
        if (column.rank > header.entry.cells[column.field].column.rank) {
            header.fields += !entry_has(&header.entry, column.field);
            entry_offer(&header.entry, column, text_of(""));
            header.places[column.field] = place;
        }
    }
    recognise_writer(&header, row);
    return header;
}

// A folded stack such as "main;name;start;end;work 12" is no header.
static bool ends_with_count(const struct csv_row *row)
{
    struct text last = ARRAY_LAST(row->cells);
    size_t space = text_find_last(last, " ");
    return space + 1 < last.size && character_is_digit(last.start[space + 1]) &&
           character_is_digit(last.start[last.size - 1]);
}

static bool has_time(const struct entry *entry)
{
    return entry_has(entry, FIELD_START) || entry_has(entry, FIELD_END) ||
           entry_has(entry, FIELD_TIME) || entry_has(entry, FIELD_DURATION);
}

// The row near the top that names the most fields, with the separator that gives those.
static bool find_header(struct text head, struct header *best)
{
    *best = (struct header){0};
    struct csv_row row = {0};
    for (const char *separator = ",;\t|"; *separator != '\0'; separator++) {
        size_t offset = 0;
        uint64_t line = 1;
        for (int rows = 0; rows <= MOST_TITLE_ROWS && offset < head.size; rows++) {
            csv_row_split(&row, text_after(head, offset), *separator);
            struct header header = read_header(&row, *separator);
            header.offset = offset;
            header.entry.line = line;
            if (header.fields > best->fields && has_time(&header.entry) && !ends_with_count(&row)) {
                *best = header;
            }
            offset += row.size;
            line += row.lines;
        }
    }
    csv_row_free(&row);
    return best->fields >= 2;
}

// At the end of the file, the row has a size of 0.
static bool read_row(const struct reader *reader, struct input *input, struct csv_row *row,
                     struct error *error)
{
    struct text bytes = {0};
    size_t wanted = 0;
    do {
        wanted = 2 * bytes.size + 1;
        if (!input_peek(input, wanted, &bytes, error)) {
            return false;
        }
        csv_row_split(row, text_first(bytes, MINIMUM(bytes.size, ROW_LIMIT + 1)),
                      reader->header.separator);
        if (row->size > ROW_LIMIT) {
            return error_set(error, "Check that row for a quote that is never closed.",
                             "%s:%" PRIu64 ": the row is longer than the limit of %d MiB",
                             input_name(input), reader->line, INPUT_LINE_LIMIT_MIB);
        }
    } while (row->size == bytes.size && bytes.size >= wanted);
    if (row->is_open) {
        return error_set(error, "Close the quote. If the file is cut off, copy it again.",
                         "%s:%" PRIu64 ": a quote that opens in this row is never closed",
                         input_name(input), reader->line);
    }
    input_skip(input, row->size);
    return true;
}

static struct text cell_at(const struct csv_row *row, size_t place)
{
    return place < row->cells.count ? row->cells.items[place] : text_of("");
}

// As where files were joined.
static bool repeats_header(const struct reader *reader)
{
    for (size_t place = 0; place < reader->header.width; place++) {
        if (!text_same(cell_at(&reader->names, place), cell_at(&reader->row, place))) {
            return false;
        }
    }
    return true;
}

// k6 has a row for each metric of a request, and JMeter one more for each group of requests.
static bool is_filtered(const struct reader *reader)
{
    struct text cell = cell_at(&reader->row, reader->header.filter);
    return reader->header.entry.writer == WRITER_K6
               ? !text_equals(cell, "http_req_duration")
               : text_starts_with(cell, "Number of samples in transaction");
}

static bool add_row(struct reader *reader, struct error *error)
{
    const struct csv_row *row = &reader->row;
    size_t width = row->cells.count;
    while (width > 0 && cell_at(row, width - 1).size == 0) {
        width--;
    }
    if (width == 0 || repeats_header(reader) || is_filtered(reader)) {
        return true;
    }
    bool is_remark = text_starts_with(cell_at(row, 0), "# ") ||
                     text_equals(cell_at(row, 0), "Total") || text_equals(cell_at(row, 0), "TOTAL");
    if (!row->is_ended && row->cells.count < reader->header.width && !is_remark) {
        return request_log_refuse_cut(&reader->log, reader->line, error);
    }
    if (width == 1 || is_remark) {
        request_log_pass(&reader->log, reader->line);
        return true;
    }
    if (width > reader->header.width) {
        return error_set(error,
                         "Put quotes around each cell that holds the separator, such as a number "
                         "with a decimal comma.",
                         "%s:%" PRIu64 ": the row has %zu cells, and the header only %zu",
                         reader->log.builder.file, reader->line, width, reader->header.width);
    }
    struct entry entry = reader->header.entry;
    entry.line = reader->line;
    for (enum field field = FIELD_ENDPOINT; field < FIELD_COUNT; field++) {
        if (entry_has(&entry, field)) {
            entry.cells[field].text = cell_at(row, reader->header.places[field]);
        }
    }
    return request_log_add(&reader->log, &entry, error);
}

static bool read_rows(struct reader *reader, struct input *input, struct error *error)
{
    struct text head;
    if (!input_peek(input, FORMAT_HEAD_SIZE, &head, error)) {
        return false;
    }
    find_header(text_first(head, MINIMUM(head.size, FORMAT_HEAD_SIZE)), &reader->header);
    input_skip(input, reader->header.offset);
    reader->line = reader->header.entry.line;
    reader->log.timing.separator = reader->header.separator;
    if (!timing_check_fields(&reader->log.timing, &reader->header.entry, error) ||
        !read_row(reader, input, &reader->names, error)) {
        return false;
    }
    reader->line += reader->names.lines;
    while (read_row(reader, input, &reader->row, error) && add_row(reader, error)) {
        if (reader->row.size == 0) {
            return true;
        }
        reader->line += reader->row.lines;
    }
    return false;
}

static bool csv_read(struct profile *profile, struct input *input, struct error *error)
{
    struct reader reader = {.log = request_log_begin(profile, input_name(input))};
    bool success = read_rows(&reader, input, error) && request_log_finish(&reader.log, error);
    request_log_free(&reader.log);
    csv_row_free(&reader.names);
    csv_row_free(&reader.row);
    return success;
}

static bool csv_detect(struct text head)
{
    struct header header;
    struct text text = text_trim_start(head);
    // In UTF-16 every name has NULs in it, and JSON has keys that look like names.
    return memchr(head.start, '\0', head.size) == NULL && !text_starts_with(text, "{") &&
           !text_starts_with(text, "[") && find_header(head, &header);
}

const struct format request_csv_format = {
    .name = "request-csv",
    .description = "requests as CSV",
    .detect = csv_detect,
    .read_spans = csv_read,
};
