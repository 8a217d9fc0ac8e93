#include "store/clickhouse/write/table_rows.h"

void row_add_strand(byte_list *rows, const struct strand_news *news)
{
    ROW_ADD_COLUMNS(rows, news->service, news->series, news->strand, news->born, news->seen,
                    news->early, news->late, news->flags);
    row_add_text(rows, news->labels);
    row_add_text(rows, news->shape);
    label_set facets = words_to_labels(news->facets);
    row_add_count(rows, facets.count);
    ARRAY_EACH (pair, facets) {
        row_add_text(rows, text_of(pair->name));
    }
    row_add_count(rows, facets.count);
    ARRAY_EACH (pair, facets) {
        row_add_text(rows, text_of(pair->value));
    }
    labels_free(&facets);
}

void row_add_loss(byte_list *rows, uint64_t service, struct interval gone)
{
    ROW_ADD_COLUMNS(rows, service, gone.start, gone.end);
}
