#include "formats/sampled.h"

#include "base/heap.h"
#include "base/sort.h"
#include "base/units.h"

#define LONGEST_SAMPLE HOUR
#define FARTHEST_TIME (INT64_C(1) << 62)
#define INSTANCE_LIMIT 1024
#define NOTICEABLE_SHORTFALL 0.1
#define GREATEST_RAISE 100

// The samples of one host, or of one instance of a service.
struct draft {
    struct timeline timeline;
    struct intern_table thread_ids; // of (pid, tid)
};

// What a sample's labels say of where it was taken.
struct origin {
    uint32_t host;
    uint32_t instance;
    struct thread thread;
    bool has_tid;
};

struct sampled {
    struct profile *profile;
    struct source_summary summary;
    struct {
        uint32_t host;
        uint32_t instance;
        uint32_t thread;
        uint32_t pid;
        uint32_t tid;
    } keys;
    struct intern_table draft_ids;
    ARRAY(struct draft) drafts;
    const char *fault;
};

struct sampled *sampled_new(struct profile *profile)
{
    struct sampled *sampled = NEW(struct sampled, 1);
    struct dictionary *dictionary = &profile->dictionary;
    sampled->profile = profile;
    sampled->keys.host = dictionary_add_text(dictionary, "host.name");
    sampled->keys.instance = dictionary_add_text(dictionary, "service.instance.id");
    sampled->keys.thread = dictionary_add_text(dictionary, LABEL_THREAD);
    sampled->keys.pid = dictionary_add_text(dictionary, LABEL_PID);
    sampled->keys.tid = dictionary_add_text(dictionary, LABEL_TID);
    return sampled;
}

static void sampled_clear(struct sampled *sampled)
{
    summary_free(&sampled->summary);
    sampled->summary = (struct source_summary){0};
    ARRAY_EACH (draft, sampled->drafts) {
        timeline_free(&draft->timeline);
        intern_free(&draft->thread_ids);
    }
    ARRAY_FREE(sampled->drafts);
    intern_free(&sampled->draft_ids);
}

void sampled_free(struct sampled *sampled)
{
    if (sampled != NULL) {
        sampled_clear(sampled);
    }
    free(sampled);
}

static bool begin_source(void *context, const struct sample_source *source, struct error *error)
{
    (void)error;
    struct sampled *sampled = context;
    summary_begin(&sampled->summary, source, &sampled->profile->dictionary);
    return true;
}

static struct origin origin_find(const struct sampled *sampled,
                                 const struct labelled_sample *sample)
{
    struct origin origin = {0};
    for (size_t index = 0; index < sample->label_count; index++) {
        const struct label *label = &sample->labels[index];
        if (label->text != NO_ID) {
            origin.host = label->key == sampled->keys.host ? label->text : origin.host;
            origin.instance = label->key == sampled->keys.instance ? label->text : origin.instance;
            origin.thread.name =
                label->key == sampled->keys.thread ? label->text : origin.thread.name;
        } else if (label->number < 0 || label->number > INT32_MAX) {
            continue;
        } else if (label->key == sampled->keys.pid) {
            origin.thread.pid = (int32_t)label->number;
        } else if (label->key == sampled->keys.tid) {
            origin.thread.tid = (int32_t)label->number;
            origin.has_tid = true;
        }
    }
    return origin;
}

static uint32_t thread_find(struct draft *draft, struct thread thread)
{
    int32_t key[] = {thread.pid, thread.tid};
    uint32_t index = intern_add(&draft->thread_ids, key, sizeof key);
    if (index == draft->timeline.threads.count) {
        ARRAY_PUSH(draft->timeline.threads, thread);
    } else if (thread.name != 0) {
        draft->timeline.threads.items[index].name = thread.name;
    }
    return index;
}

static void add_sample(void *context, const struct labelled_sample *sample)
{
    struct sampled *sampled = context;
    summary_add(&sampled->summary, sample);
    if (!sample->on_cpu || !sample->timed || sample->duration <= 0 || sampled->fault != NULL) {
        return;
    }
    if (sample->duration > LONGEST_SAMPLE || sample->time < 0 || sample->time > FARTHEST_TIME) {
        sampled->fault = "a sample lasts over an hour, or its time is out of range";
        return;
    }
    struct origin origin = origin_find(sampled, sample);
    if (origin.has_tid && origin.thread.tid == 0 && origin.thread.pid == 0) {
        return; // the idle task
    }
    uint32_t key[] = {origin.host, origin.instance};
    uint32_t index = intern_add(&sampled->draft_ids, key, sizeof key);
    if (index == INSTANCE_LIMIT) {
        sampled->fault = "it has samples of over 1,024 hosts";
        return;
    }
    if (index == sampled->drafts.count) {
        ARRAY_PUSH(sampled->drafts, (struct draft){.timeline.host = origin.host});
    }
    struct draft *draft = &sampled->drafts.items[index];
    ARRAY_PUSH(draft->timeline.samples,
               (struct sample){sample->time, sample->duration, sample->span_id,
                               thread_find(draft, origin.thread), sample->stack});
}

// Samples without a thread, such as Go's, would seem to be of one that can't run beside itself.
// Each goes to a stand-in that is free when it starts. Stand-ins have ids below 0.
static void threadless_spread(struct draft *draft)
{
    struct timeline *timeline = &draft->timeline;
    struct heap *free_at = NEW(struct heap, timeline->threads.count); // by thread without an id
    size_t known = timeline->threads.count;
    ARRAY_EACH (sample, timeline->samples) {
        struct thread thread = timeline->threads.items[sample->thread];
        if (thread.tid != 0) {
            continue;
        }
        struct heap *lanes = &free_at[sample->thread];
        int64_t start = sample->time - sample->period + sample->period / 10;
        if (heap_least(lanes) <= start) {
            sample->thread = heap_remove(lanes, 0);
        } else if (lanes->entries.count > 0) {
            thread.tid = -(int32_t)lanes->entries.count;
            sample->thread = thread_find(draft, thread);
        }
        heap_push(lanes, sample->time, sample->thread);
    }
    for (size_t index = 0; index < known; index++) {
        ARRAY_FREE(free_at[index].entries);
    }
    free(free_at);
}

static void draft_finish(struct draft *draft, const struct sample_source *source, uint32_t name)
{
    struct timeline *timeline = &draft->timeline;
    ARRAY_SORT_BY_TIME(timeline->samples);
    threadless_spread(draft);
    timeline->source = name;
    timeline->host = timeline->host != 0 ? timeline->host : source->host;
    timeline->cpus = source->cpus;
    timeline->wall_clock = source->wall_clock;
    timeline->is_anonymous = timeline->host == 0;

    // The file's own stretch counts where it gives one that holds the samples.
    const struct sample *first = timeline->samples.items;
    struct interval seen = {first->time - first->period, ARRAY_LAST(timeline->samples).time};
    struct interval watched = source->watched;
    bool is_own = watched.start >= 0 && watched.start < first->time && watched.end >= seen.end &&
                  watched.end <= FARTHEST_TIME;
    ARRAY_PUSH(timeline->recorded, is_own ? watched : seen);
}

// What a sampler misses, such as a collector or the kernel, mostly comes with the work that it
// sees.
static void draft_calibrate(struct draft *draft, const struct sample_source *source,
                            note_list *warnings)
{
    struct timeline *timeline = &draft->timeline;
    double counted = (double)source->millicores / 1000 * (double)source->length;
    double sampled = 0;
    ARRAY_EACH (sample, timeline->samples) {
        sampled += (double)sample->period;
    }
    if (sampled >= (1 - NOTICEABLE_SHORTFALL) * counted) {
        return;
    }
    timeline->unsampled_share = 1 - sampled / counted;
    ARRAY_EACH (sample, timeline->samples) {
        double raised = (double)sample->period * MINIMUM(counted / sampled, GREATEST_RAISE);
        sample->period = MINIMUM((int64_t)raised, LONGEST_SAMPLE);
    }
    notes_add(warnings,
              "The samples of %s stand for %.0f%% of the CPU time that its process used. A "
              "forecast spreads the rest over them evenly.",
              source->name, 100 * sampled / counted);
}

static bool end_source(void *context, const struct sample_source *source, struct error *error)
{
    struct sampled *sampled = context;
    struct profile *profile = sampled->profile;
    summary_begin(&sampled->summary, source, &profile->dictionary);
    summary_end(&sampled->summary, source);
    bool good = sampled->fault == NULL ||
                error_set(error, "Check the file for damage. 'corecast top' needs no times.",
                          "%s: %s", source->name, sampled->fault);
    ARRAY_EACH (draft, sampled->drafts) {
        if (good) {
            draft_finish(draft, source, sampled->summary.name);
            draft_calibrate(draft, source, &profile->warnings);
            good = profile_add_timeline(profile, &draft->timeline, error);
        }
    }
    ARRAY_PUSH(profile->summaries, sampled->summary);
    sampled->summary = (struct source_summary){0};
    sampled_clear(sampled);
    return good;
}

struct sample_sink sampled_sink(struct sampled *sampled)
{
    return (struct sample_sink){begin_source, add_sample, end_source, sampled};
}
