#include "store/common/rebuild.h"

#include <string.h>

#include "base/sort.h"

struct rebuild rebuild_begin(struct timeline *timeline, const struct dictionary *dictionary)
{
    struct rebuild rebuild = {
        .timeline = timeline,
        .pid_key = intern_find(&dictionary->strings, LABEL_PID, strlen(LABEL_PID)),
        .tid_key = intern_find(&dictionary->strings, LABEL_TID, strlen(LABEL_TID)),
    };
    for (uint32_t index = 0; index < timeline->threads.count; index++) {
        int64_t key[] = {timeline->threads.items[index].pid, timeline->threads.items[index].tid};
        if (intern_add(&rebuild.ids, key, sizeof key) == rebuild.threads.count) {
            ARRAY_PUSH(rebuild.threads, index);
        }
    }
    return rebuild;
}

void rebuild_add(struct rebuild *rebuild, const struct labelled_sample *sample)
{
    int64_t key[] = {0, 0};
    for (size_t index = 0; index < sample->label_count; index++) {
        const struct label *label = &sample->labels[index];
        key[0] = label->key == rebuild->pid_key && label->text == NO_ID ? label->number : key[0];
        key[1] = label->key == rebuild->tid_key && label->text == NO_ID ? label->number : key[1];
    }
    uint32_t id = intern_find(&rebuild->ids, key, sizeof key);
    if (sample->timed && sample->on_cpu && id < rebuild->threads.count) {
        ARRAY_PUSH(rebuild->timeline->samples,
                   (struct sample){sample->time, sample->duration, sample->span_id,
                                   rebuild->threads.items[id], sample->stack});
    }
}

void rebuild_end(struct rebuild *rebuild)
{
    ARRAY_SORT_BY_TIME(rebuild->timeline->samples);
    intern_free(&rebuild->ids);
    ARRAY_FREE(rebuild->threads);
}

bool rebuild_is_exact(const struct timeline *timeline, const struct sample_table *table)
{
    struct timeline copy = {.threads = timeline->threads};
    struct rebuild rebuild = rebuild_begin(&copy, table->dictionary);
    ARRAY_EACH (row, table->rows) {
        struct labelled_sample sample = {.stack = row->stack,
                                         .duration = row->duration,
                                         .on_cpu = row->on_cpu,
                                         .timed = row->timed,
                                         .time = row->time,
                                         .span_id = sample_table_link(table, row->link)->span_id};
        sample.labels = sample_table_labels(table, row->labels, &sample.label_count);
        rebuild_add(&rebuild, &sample);
    }
    rebuild_end(&rebuild);
    size_t count = copy.samples.count;
    bool is_exact =
        count > 0 && count == timeline->samples.count &&
        memcmp(copy.samples.items, timeline->samples.items, count * sizeof(struct sample)) == 0;
    ARRAY_FREE(copy.samples);
    return is_exact;
}
