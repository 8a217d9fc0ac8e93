// A block of the store, read as its samples, its timelines and its spans.
#include "bundle.h"

#include "promises.h"
#include "store/common/span_picker.h"
#include "store/common/timeline_builder.h"
#include "targets.h"

#define ALL_TIME ((struct interval){0, LATEST_TIME})

static const struct lineage LINEAGE = {.name = "{}"};

// A store has the types in its catalog, and checks that a block has as many.
static struct strand describe_strand(const struct bundle *bundle)
{
    struct strand strand = {.host = "", .blind_spot = "", .default_type = "cpu"};
    while (strand.types.count < bundle->segment.tables[TABLE_TYPES].count) {
        ARRAY_PUSH(strand.types, (struct value_type){"cpu", "nanoseconds"});
    }
    return strand;
}

static bool stream_samples(const void *bytes, struct profile *profile,
                           const struct sample_sink *sink, struct error *error)
{
    struct bundle bundle;
    REQUIRE(bundle_open(&bundle, *(const struct text *)bytes, &profile->dictionary) ==
            SEGMENT_READ);
    struct strand strand = describe_strand(&bundle);
    struct listing listing = listing_open(&bundle.segment);
    struct pour pour = {&LINEAGE, &strand, &profile->dictionary, sink, SIZE_MAX, true, ALL_TIME};
    portion_list portions = portions_of_bundle(&bundle, &listing);
    bool success = pour_source(&pour, portions.items, portions.count, error);
    ARRAY_FREE(portions);
    listing_close(&listing);
    ARRAY_FREE(strand.types);
    bundle_free(&bundle);
    return success;
}

static void add_timelines(struct profile *profile, const struct bundle *bundle)
{
    struct strand strand = describe_strand(bundle);
    struct timeline_builder builder = {
        .profile = profile, .range = ALL_TIME, .lineage = &LINEAGE, .strand = &strand};
    timeline_builder_add_schedules(&builder, bundle);
    struct listing listing = listing_open(&bundle->segment);
    portion_list portions = portions_of_bundle(bundle, &listing);
    ARRAY_EACH (portion, portions) {
        struct error error = {0};
        require_explained(timeline_builder_add_profile(&builder, portion, &error), &error);
    }
    ARRAY_FREE(portions);
    listing_close(&listing);
    timeline_builder_drop_borrowers(&builder);
    timeline_builder_end_series(&builder, &profile->warnings);
    ARRAY_FREE(strand.types);
}

static void add_spans(struct profile *profile, const struct bundle *bundle)
{
    uint64_t series = 1;
    struct store_read read = {.range = ALL_TIME, .series = {&series, 1, 1}};
    struct span_picker picker = span_picker_begin(profile, &read);
    span_picker_add(&picker, series, bundle, &profile->dictionary);
    if (span_picker_seek_parents(&picker)) {
        span_picker_add(&picker, series + 1, bundle, &profile->dictionary);
    }
    span_picker_free(&picker);
}

bool bundle_read_all(struct text bytes)
{
    struct profile *profile = profile_new();
    struct bundle bundle;
    bool is_open = bundle_open(&bundle, bytes, &profile->dictionary) == SEGMENT_READ;
    if (is_open) {
        add_timelines(profile, &bundle);
        add_spans(profile, &bundle);
        require_sound_profile(profile);
    }
    if (is_open && bundle.segment.tables[TABLE_TYPES].count > 0) {
        require_sums_agree(stream_samples, &bytes);
    }
    bundle_free(&bundle);
    profile_free(profile);
    return is_open;
}

void fuzz_bundle(struct text input)
{
    bundle_read_all(input);
}
