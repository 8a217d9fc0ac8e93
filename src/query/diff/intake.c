#include "query/diff/intake.h"

#include "base/units.h"
#include "query/diff/guess.h"
#include "query/source_types.h"
#include "query/window.h"

#define COUNT_TYPE "samples"
#define PERIOD_TYPE "period"

// Each costs a pass over every sample. Real profiles have up to a dozen or two.
#define MOST_TYPES 64

// One type of one profile.
struct strand {
    char *type;
    struct selection selection;
    struct summer *summer; // while the profile is being read
    struct sample_sink sink;
    bool is_default;

    bool is_good; // a fault matters only if this is the type that is chosen
    struct error error;
    note_list warnings;
    struct stack_sums sums;
};

// One profile.
struct entry {
    char *name;
    ARRAY(struct strand *) strands;
    bool has_samples;
    bool has_cpu_time;
    bool has_other_time;
    bool has_guessed_types;
    struct intake_facts facts;
};

struct intake {
    struct dictionary *dictionary;
    const struct selection *selection;
    ARRAY(struct entry) entries;
    struct entry present;
    size_t parts_seen; // the sources that have ended, of the present profile
    // The last profile with samples, plus one. Its strands are the types that all so far have.
    size_t leader;

    struct value_type guessed_types[GUESSED_TYPES];
    bool repeats_weight; // the present source has guessed types, which all have its one value
};

struct intake *intake_new(struct dictionary *dictionary, const struct selection *selection)
{
    struct intake *intake = NEW(struct intake, 1);
    intake->dictionary = dictionary;
    intake->selection = selection;
    return intake;
}

static void entry_free(struct entry *entry)
{
    ARRAY_EACH (strand, entry->strands) {
        summer_free((*strand)->summer);
        notes_free(&(*strand)->warnings);
        stack_sums_free(&(*strand)->sums);
        free((*strand)->type);
        free(*strand);
    }
    ARRAY_FREE(entry->strands);
    free(entry->name);
}

void intake_free(struct intake *intake)
{
    if (intake == NULL) {
        return;
    }
    entry_free(&intake->present);
    ARRAY_EACH (entry, intake->entries) {
        entry_free(entry);
    }
    ARRAY_FREE(intake->entries);
    free(intake);
}

static struct strand *strand_find(const struct entry *entry, const char *type)
{
    ARRAY_EACH (strand, entry->strands) {
        if (strcmp((*strand)->type, type) == 0) {
            return *strand;
        }
    }
    return NULL;
}

static void strand_add(struct intake *intake, const char *type)
{
    if (strand_find(&intake->present, type) != NULL) {
        return;
    }
    struct strand *strand = NEW(struct strand, 1);
    strand->type = memory_format("%s", type);
    strand->is_good = true;
    strand->selection = *intake->selection;
    strand->selection.type = strand->type;
    strand->summer = summer_new(intake->dictionary, &strand->selection);
    strand->sink = summer_sink(strand->summer);
    ARRAY_PUSH(intake->present.strands, strand);
}

static bool type_is_wanted(const struct intake *intake, const char *type)
{
    const char *asked = intake->selection->type;
    if (asked != NULL) {
        // Periods tell the sampling rate where samples have no duration.
        return strcmp(asked, COUNT_TYPE) == 0 && strcmp(type, PERIOD_TYPE) == 0;
    }
    return intake->leader == 0 ||
           strand_find(&intake->entries.items[intake->leader - 1], type) != NULL;
}

static bool begin_source(void *context, const struct sample_source *given, struct error *error)
{
    struct intake *intake = context;
    struct sample_source guessed = guess_types(given, intake->guessed_types);
    const struct sample_source *source = &guessed;
    intake->repeats_weight = source->type_count > given->type_count;
    intake->present.has_guessed_types |= intake->repeats_weight;
    if (intake->selection->type != NULL) {
        strand_add(intake, intake->selection->type);
    } else if (source->type_count > MOST_TYPES) {
        return error_set(error, "Choose one with --type.", "%s: it has more than %d types",
                         source->name, MOST_TYPES);
    }
    // A type that only a later source has would be missing from those before it.
    for (size_t column = 0; intake->parts_seen == 0 && column < source->type_count; column++) {
        if (type_is_wanted(intake, source->types[column].name)) {
            strand_add(intake, source->types[column].name);
        }
    }
    bool good = true;
    ARRAY_EACH (strand, intake->present.strands) {
        good = good && (*strand)->sink.begin((*strand)->sink.context, source, error);
    }
    return good;
}

static void add_sample(void *context, const struct labelled_sample *sample)
{
    struct intake *intake = context;
    struct entry *present = &intake->present;
    struct labelled_sample repeated;
    int64_t weights[GUESSED_TYPES];
    if (intake->repeats_weight) {
        for (size_t column = 0; column < GUESSED_TYPES; column++) {
            weights[column] = sample->values[0];
        }
        repeated = *sample;
        repeated.values = weights;
        sample = &repeated;
    }
    present->has_samples = true;
    present->has_cpu_time |= sample->duration > 0 && sample->on_cpu;
    present->has_other_time |= sample->duration > 0 && !sample->on_cpu;
    ARRAY_EACH (strand, present->strands) {
        (*strand)->sink.add((*strand)->sink.context, sample);
    }
}

static struct listing types_list(const struct entry *entry)
{
    struct listing types = {0};
    ARRAY_EACH (strand, entry->strands) {
        listing_add(&types, (*strand)->type);
    }
    return types;
}

static void facts_widen(struct intake *intake, const struct sample_source *source)
{
    struct intake_facts *facts = &intake->present.facts;
    struct time_window window = {.selection = intake->selection};
    struct error ignored;
    bool is_first = intake->parts_seen == 0;
    facts->wall_clock = (is_first || facts->wall_clock) && source->wall_clock &&
                        source->has_start && source->watched.end > source->watched.start &&
                        window_begin(&window, source, &ignored);
    int64_t start = MAXIMUM(source->watched.start, window.range.start);
    int64_t end = MINIMUM(source->watched.end, window.range.end);
    facts->watched.start = is_first ? start : MINIMUM(facts->watched.start, start);
    facts->watched.end = is_first ? end : MAXIMUM(facts->watched.end, end);
}

static bool end_source(void *context, const struct sample_source *source, struct error *error)
{
    struct intake *intake = context;
    struct entry *present = &intake->present;
    if (present->strands.count == 0 && present->has_samples && intake->leader > 0) {
        return error_set(error, "Compare profiles of one kind, such as two of CPU time.",
                         "%s: its types (%s) are unlike those of the profiles before it (%s)",
                         source->name, source_list_types(source).text,
                         types_list(&intake->entries.items[intake->leader - 1]).text);
    }
    ARRAY_EACH (each, present->strands) {
        struct strand *strand = *each;
        strand->is_default |= intake->parts_seen == 0 && source->type_count > 0 &&
                              strcmp(source->types[source->default_type].name, strand->type) == 0;
        strand->is_good =
            strand->sink.end(strand->sink.context, source, &strand->error) && strand->is_good;
    }
    if (present->name == NULL) {
        present->name = memory_format("%s", source->name);
    }
    facts_widen(intake, source);
    intake->parts_seen++;
    return true;
}

void intake_close_profile(struct intake *intake, const char *name)
{
    struct entry *present = &intake->present;
    ARRAY_EACH (each, present->strands) {
        struct strand *strand = *each;
        struct error error;
        if (strand->is_good &&
            !summer_finish(strand->summer, &strand->sums, &strand->warnings, &error)) {
            strand->is_good =
                error_set(&strand->error, error.remedy, "%s: %s", present->name, error.cause);
        }
        summer_free(strand->summer);
        strand->summer = NULL;
    }
    if (present->name == NULL) {
        present->name = memory_format("%s", name);
    }
    ARRAY_PUSH(intake->entries, *present);
    intake->leader = present->has_samples ? intake->entries.count : intake->leader;
    *present = (struct entry){0};
    intake->parts_seen = 0;
}

struct sample_sink intake_sink(struct intake *intake)
{
    return (struct sample_sink){begin_source, add_sample, end_source, intake};
}

// A default outranks a plain count of samples. Among defaults, a time needs no scaling.
static int strand_rank(const struct intake *intake, const struct strand *strand)
{
    bool is_default = false;
    bool has_cpu_time = false;
    bool has_other_time = false;
    ARRAY_EACH (entry, intake->entries) {
        const struct strand *own = strand_find(entry, strand->type);
        is_default |= own != NULL && own->is_default;
        has_cpu_time |= entry->has_cpu_time && !entry->has_other_time;
        has_other_time |= entry->has_other_time && !entry->has_cpu_time;
    }
    bool is_count = strcmp(strand->type, COUNT_TYPE) == 0;
    if (is_count && has_cpu_time && has_other_time) {
        return 0;
    }
    return is_default ? 2 + (strand->is_good && unit_nanoseconds(strand->sums.unit) > 0) : is_count;
}

static bool type_choose(const struct intake *intake, const char **type, struct error *error)
{
    *type = intake->selection->type;
    if (*type != NULL) {
        return true;
    }
    const struct entry *leader = &intake->entries.items[MAXIMUM(intake->leader, 1) - 1];
    int best = 0;
    *type = "";
    ARRAY_EACH (strand, leader->strands) {
        int rank = strand_rank(intake, *strand);
        if (rank > best || (rank == best && strcmp((*strand)->type, *type) < 0)) {
            best = rank;
            *type = (*strand)->type;
        }
    }
    if (best > 0 || intake->leader == 0) {
        return true;
    }
    char remedy[sizeof error->remedy];
    snprintf(remedy, sizeof remedy, "To compare them anyway, give --type one that all have: %s.",
             types_list(leader).text);
    return error_set(error, remedy,
                     "the profiles are of unlike kinds, such as CPU time and elapsed time");
}

// In nanoseconds if every profile knows them, and otherwise in the units of perf's event.
static void periods_find(const struct intake *intake, struct intake_result *result)
{
    bool have_events = true;
    bool have_durations = true;
    for (size_t index = 0; index < result->count; index++) {
        const struct stack_sums *sums = &result->sums[index];
        have_durations &= sums->count == 0 || sums->duration > 0;
        have_events &=
            sums->count == 0 || strand_find(&intake->entries.items[index], PERIOD_TYPE) != NULL;
    }
    for (size_t index = 0; index < result->count; index++) {
        const struct stack_sums *sums = &result->sums[index];
        const struct strand *periods = strand_find(&intake->entries.items[index], PERIOD_TYPE);
        bool by_event = !have_durations && have_events && periods != NULL;
        int64_t sum = by_event ? periods->sums.total : sums->duration;
        result->periods[index] = sums->count > 0 && sum > 0 ? (double)sum / (double)sums->count : 0;
    }
}

static bool entry_take(const struct entry *entry, const char *type, struct stack_sums *sums,
                       note_list *warnings, struct error *error)
{
    struct strand *strand = strand_find(entry, type);
    if (strand == NULL) {
        notes_add(warnings, "%s: There are no samples.", entry->name);
        sums->type = memory_format("%s", type);
        sums->unit = memory_format("%s", "");
        return true;
    }
    if (entry->has_guessed_types && strcmp(type, WEIGHT_TYPE) != 0) {
        notes_add(warnings,
                  "%s: It doesn't say what its weights are of, so they are taken as '%s'.",
                  entry->name, type);
    }
    bool lacks_counts = entry->has_cpu_time && !entry->has_other_time && strand->sums.count == 0;
    int64_t period = lacks_counts ? guess_counts(&strand->sums) : 0;
    if (period > 0) {
        notes_add(warnings,
                  "%s: It doesn't say how often it sampled. All its times are multiples of %g ms, "
                  "so that is taken as one sample.",
                  entry->name, (double)period / MILLISECOND);
    }
    ARRAY_EACH (warning, strand->warnings) {
        notes_add(warnings, "%s: %s", entry->name, *warning);
    }
    *sums = strand->sums;
    strand->sums = (struct stack_sums){0};
    *error = strand->error;
    return strand->is_good;
}

bool intake_finish(struct intake *intake, struct intake_result *result, note_list *warnings,
                   struct error *error)
{
    size_t count = intake->entries.count;
    *result = (struct intake_result){count, NEW(struct stack_sums, count), NEW(double, count),
                                     NEW(struct intake_facts, count)};
    const char *type = NULL;
    bool good = count == 0 || type_choose(intake, &type, error);
    for (size_t index = 0; good && index < count; index++) {
        const struct entry *entry = &intake->entries.items[index];
        result->facts[index] = entry->facts;
        good = entry_take(entry, type, &result->sums[index], warnings, error);
    }
    if (good) {
        periods_find(intake, result);
    }
    return good;
}

void intake_result_free(struct intake_result *result)
{
    for (size_t index = 0; index < result->count; index++) {
        stack_sums_free(&result->sums[index]);
    }
    free(result->sums);
    free(result->periods);
    free(result->facts);
}
