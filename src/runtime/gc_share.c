#include "runtime/gc_share.h"

#include <math.h>

#include "runtime/sighting.h"

#define NORMAL_95 1.96
#define NEGLIGIBLE_SHARE 0.01

struct pile {
    struct intern_table keys;
    ARRAY(struct gc_process) processes;
};

struct gc_tally {
    struct sign_reader reader;
    struct pile on_cpu;
    struct pile unlabelled; // used only if there is no sample of CPU time
    uint32_t event;         // the first one that samples of CPU time were taken on
    bool has_event;
    bool is_recording;
    enum runtime_kind format_kind; // a format that only one runtime writes

    // Of the present source.
    uint32_t host;
    size_t type;
    bool may_be_cpu;
};

// Wilson's interval. `side` is -1 or 1.
static double noise_bound(double share, uint64_t samples, int side)
{
    if (samples == 0) {
        return share;
    }
    double pull = NORMAL_95 * NORMAL_95 / (double)samples;
    double reach = sqrt(pull * share * (1 - share) + pull * pull / 4);
    return CLAMP((share + pull / 2 + side * reach) / (1 + pull), 0, 1);
}

struct gc_bounds gc_split_bound(struct gc_split split, uint64_t samples)
{
    if (split.total <= 0) {
        return (struct gc_bounds){NAN, NAN, NAN};
    }
    double share = MINIMUM(split.gc / split.total, 1);
    double most = MINIMUM((split.gc + split.unclear) / split.total, 1);
    return (struct gc_bounds){
        .share = most - share > MAXIMUM(share, NEGLIGIBLE_SHARE) ? NAN : share,
        .low = MINIMUM(noise_bound(share, samples, -1), share),
        .high = MAXIMUM(noise_bound(most, samples, 1), most),
    };
}

void gc_account_free(struct gc_account *account)
{
    ARRAY_FREE(account->processes);
    ARRAY_FREE(account->throttlings);
}

struct gc_tally *gc_tally_new(const struct dictionary *dictionary)
{
    struct gc_tally *tally = NEW(struct gc_tally, 1);
    tally->reader.dictionary = dictionary;
    return tally;
}

void gc_tally_free(struct gc_tally *tally)
{
    sign_reader_free(&tally->reader);
    intern_free(&tally->on_cpu.keys);
    intern_free(&tally->unlabelled.keys);
    ARRAY_FREE(tally->on_cpu.processes);
    ARRAY_FREE(tally->unlabelled.processes);
    free(tally);
}

// At both ends of a source, since some of its facts come only at the last.
static bool tally_source(void *context, const struct sample_source *source, struct error *error)
{
    (void)error;
    struct gc_tally *tally = context;
    tally->host = source->host;
    tally->type = source->default_type;
    tally->is_recording |= source->is_recording;
    // A profile of wall time would count a sleeping GC thread as collecting.
    struct text type = text_of(source->type_count > 0 ? source->types[tally->type].name : "");
    tally->may_be_cpu = text_equals(type, "samples") || text_equals(type, "weight");
    if (strcmp(source->format, "jfr") == 0) {
        tally->format_kind = RUNTIME_JVM;
    } else if (strcmp(source->format, "nettrace") == 0) {
        tally->format_kind = RUNTIME_DOTNET;
    }
    return true;
}

// V8's own profiler samples the main thread whether or not it runs.
static bool is_idle(const struct dictionary *dictionary, uint32_t stack)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(dictionary, stack, &depth);
    return depth > 0 && strcmp(dictionary_function(dictionary, frames[0]), "(idle)") == 0;
}

static struct gc_process *pile_reach(struct pile *pile, uint32_t host, int32_t pid)
{
    const uint32_t key[] = {host, (uint32_t)pid};
    uint32_t id = intern_add(&pile->keys, key, sizeof key);
    if (id == pile->processes.count) {
        ARRAY_PUSH(pile->processes,
                   (struct gc_process){.pid = pid, .host = host, .is_timed = true});
    }
    return &pile->processes.items[id];
}

static void tally_add(void *context, const struct labelled_sample *sample)
{
    struct gc_tally *tally = context;
    const struct dictionary *dictionary = tally->reader.dictionary;
    bool is_timed = sample->on_cpu && sample->duration > 0;
    int64_t amount = is_timed ? sample->duration : sample->values[tally->type];
    if (amount <= 0 || (!sample->on_cpu && (!tally->may_be_cpu || tally->is_recording ||
                                            is_idle(dictionary, sample->stack)))) {
        return;
    }
    struct sign thread = {0};
    int32_t pid = 0;
    uint32_t event = 0;
    for (size_t index = 0; index < sample->label_count; index++) {
        const struct label *label = &sample->labels[index];
        const char *key = dictionary_string(dictionary, label->key);
        if (label->text == NO_ID) {
            pid = strcmp(key, LABEL_PID) == 0 ? (int32_t)label->number : pid;
        } else if (strcmp(key, LABEL_THREAD) == 0) {
            thread = sign_of_thread(dictionary_string(dictionary, label->text));
        } else if (strcmp(key, LABEL_EVENT) == 0) {
            event = label->text;
        }
    }
    if (sample->on_cpu && !tally->has_event) {
        tally->has_event = true;
        tally->event = event;
    }
    if (sample->on_cpu && event != tally->event) {
        return;
    }
    struct sign sign = signs_join(thread, sign_of_stack(&tally->reader, sample->stack));
    struct gc_process *process =
        pile_reach(sample->on_cpu ? &tally->on_cpu : &tally->unlabelled, tally->host, pid);
    process->sign = signs_join(process->sign, sign);
    process->samples += sample->count;
    process->is_timed &= is_timed;
    gc_split_add(&process->split, sign.duty, (double)amount);
}

struct sample_sink gc_tally_sink(struct gc_tally *tally)
{
    return (struct sample_sink){tally_source, tally_add, tally_source, tally};
}

static void settle(const struct gc_tally *tally, struct gc_process *process, bool is_cpu)
{
    struct sign *sign = &process->sign;
    bool is_managed = sign->kind == RUNTIME_JVM || sign->kind == RUNTIME_DOTNET;
    process->basis = is_cpu ? GC_SAMPLED : GC_OF_SAMPLES;
    // Their own samplers see only the application's threads, so there no GC doesn't mean 0%.
    if (is_managed && !tally->is_recording && process->split.gc + process->split.unclear == 0) {
        process->basis = GC_UNSEEN;
    } else if (sign->collector == COLLECTOR_NONE) {
        sign->collector = collector_by_default(sign->kind, sign->duty == DUTY_GC);
        process->collector_is_guessed = is_managed;
    }
    if (sign->collector == COLLECTOR_SERVER) {
        process->split.unclear = 0;
    }
}

static int compare_busy(const void *left, const void *right)
{
    const struct gc_process *a = left;
    const struct gc_process *b = right;
    int order = ORDER(b->split.total, a->split.total);
    return order != 0 ? order : ORDER(a->pid, b->pid);
}

bool gc_tally_finish(struct gc_tally *tally, struct gc_account *account, note_list *warnings,
                     struct error *error)
{
    bool is_cpu = tally->on_cpu.processes.count > 0;
    struct pile *pile = is_cpu ? &tally->on_cpu : &tally->unlabelled;
    if (pile->processes.count == 0) {
        return error_set(error,
                         "Give a CPU profile, or a recording made with 'corecast record'. "
                         "'corecast info' lists what a file holds.",
                         "%s has no samples of CPU time", account->file);
    }
    account->is_recording = tally->is_recording;
    ARRAY_EACH (process, pile->processes) {
        process->sign = signs_join(process->sign, (struct sign){.kind = tally->format_kind});
        if (process->sign.kind != RUNTIME_UNKNOWN && process->sign.kind != RUNTIME_OPENMP) {
            settle(tally, process, is_cpu);
            ARRAY_PUSH(account->processes, *process);
        }
    }
    ARRAY_SORT(account->processes, compare_busy);
    if (account->processes.count == 0) {
        notes_add(warnings, "No thread or frame in %s is of .NET, the JVM, Go or Node.",
                  account->file);
    }
    return true;
}
