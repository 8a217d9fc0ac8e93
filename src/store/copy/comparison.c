#include "store/copy/comparison.h"

void comparison_begin(struct comparison *comparison, const struct export_series *series)
{
    if (comparison->series == NULL || strcmp(comparison->series, series->lineage.name) != 0) {
        comparison_end(comparison);
        comparison->series = memory_format("%s", series->lineage.name);
    }
}

void comparison_end(struct comparison *comparison)
{
    for (uint32_t id = 0; id < comparison->balances.count; id++) {
        const struct balance *balance = &comparison->balances.items[id];
        if (balance->differs) {
            ARRAY_PUSH(comparison->report->differences,
                       (struct copy_difference){
                           memory_format("%s", comparison->series),
                           memory_format("%s", intern_text(&comparison->measures, id)),
                           (int64_t)balance->expected, (int64_t)balance->found});
        }
    }
    free(comparison->series);
    intern_free(&comparison->measures);
    ARRAY_FREE(comparison->balances);
    *comparison = (struct comparison){.report = comparison->report};
}

void comparison_add(struct comparison *comparison, const char *measure, struct balance added)
{
    uint32_t id = intern_add_text(&comparison->measures, measure);
    if (id == comparison->balances.count) {
        ARRAY_PUSH(comparison->balances, (struct balance){0});
    }
    balance_add(&comparison->balances.items[id], added.expected, added.found);
    comparison->balances.items[id].differs |= added.differs;
}

static uint64_t number_or_zero(struct numbers numbers, size_t index)
{
    return index < numbers.count ? numbers_at(numbers, index) : 0;
}

// Reads take a rollup for more than the hour's uploads only if it is older than they are.
static struct receipt_upload find_readable(const struct receipt *receipt,
                                           const struct receipt_hour *stored, uint64_t id)
{
    struct receipt_upload found = receipt_find_upload(receipt, id);
    found.is_rolled &= !found.is_row && stored->born < stored->oldest_upload;
    if (found.is_rolled) {
        found.length = (int64_t)number_or_zero(stored->lengths, found.place);
    }
    return found;
}

static bool has_stretch(struct numbers stored, const struct export_upload *upload)
{
    bool is_same = upload->has_stretch && stored.count == STRETCH_NUMBERS;
    for (size_t index = 0; is_same && index < STRETCH_NUMBERS; index++) {
        is_same = (int64_t)numbers_at(stored, index) == upload->stretch[index];
    }
    return is_same;
}

static void add_type(struct comparison *comparison, const struct export_hour *hour,
                     const struct receipt_hour *stored, const struct receipt_upload *found,
                     size_t type)
{
    struct numbers listed =
        type < stored->totals.count ? stored->totals.items[type] : (struct numbers){0};
    struct balance totals = {0};
    struct balance samples = {0};
    ARRAY_EACH (upload, hour->uploads) {
        uint64_t expected = (uint64_t)upload->totals[type];
        uint64_t rolled = found->is_rolled ? number_or_zero(listed, found->place) : 0;
        balance_add(&totals, expected, rolled + number_or_zero(found->totals, type));
        balance_add(&samples, expected, rolled + number_or_zero(found->sums, type));
        found++;
    }
    // A rollup's samples are of all its uploads together, so they must add up to all that it lists.
    uint64_t surplus = number_or_zero(stored->sums, type);
    for (size_t place = 0; place < listed.count; place++) {
        surplus -= numbers_at(listed, place);
    }
    balance_add(&samples, 0, surplus);

    const char *name = hour->strand->strand->types.items[type].name;
    char *total = memory_format("total of '%s'", name);
    char *sum = memory_format("samples' sum of '%s'", name);
    comparison_add(comparison, total, totals);
    comparison_add(comparison, sum, samples);
    free(total);
    free(sum);
}

void comparison_add_hour(struct comparison *comparison, const struct export_hour *hour,
                         const struct receipt *receipt)
{
    struct receipt_hour stored = receipt_find_hour(receipt, hour);
    struct receipt_upload *found = NEW(struct receipt_upload, hour->uploads.count);
    struct balance uploads = {0};
    struct balance length = {0};
    struct balance stretches = {0};
    ARRAY_EACH (upload, hour->uploads) {
        struct receipt_upload *own = &found[upload - hour->uploads.items];
        *own = find_readable(receipt, &stored, id_of(hour, upload));
        balance_add(&uploads, 1, own->is_row || own->is_rolled);
        balance_add(&length, (uint64_t)upload->length, (uint64_t)own->length);
        balance_add(&stretches, upload->has_stretch, has_stretch(own->stretch, upload));
    }
    comparison_add(comparison, "uploads", uploads);
    comparison_add(comparison, "length in nanoseconds", length);
    comparison_add(comparison, "stretches", stretches);
    comparison->report->stretches += (int64_t)stretches.expected;
    for (size_t type = 0; type < hour->strand->strand->types.count; type++) {
        add_type(comparison, hour, &stored, found, type);
    }
    free(found);
}
