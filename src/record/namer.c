#include "record/namer.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/thread.h"
#include "record/id_map.h"

#define MOST_PENDING_BYTES ((size_t)12 << 20)

enum job_kind {
    JOB_MAP,
    JOB_FORK,
    JOB_EXEC,
    JOB_EXIT,
    JOB_SAMPLE,
    JOB_PIECE,
    JOB_EXPLAIN,
};

struct job {
    struct job *next;
    enum job_kind kind;
    size_t bytes; // all that it holds
    int32_t pid;
    int32_t lane;
    union {
        void (*tell)(const char *note);
        struct mapping mapping;
        int32_t parent_pid;
        struct {
            struct sample sample;
            struct raw_sample raw;
            struct user_registers registers;
        };
        struct {
            struct draft draft;
            bool last;
        };
    };
    uint64_t extra[]; // what `mapping` or `raw` points to
};

typedef ARRAY(struct sample) lane_samples;

struct job_list {
    struct job *first;
    struct job *last;
};

struct namer {
    const struct record_options *options;
    pthread_t thread;
    bool joined;

    // Only the caller's thread uses these.
    struct job_list fresh;
    size_t fresh_bytes;

    pthread_mutex_t lock; // for the next group
    pthread_cond_t changed;
    struct job_list pending;
    size_t pending_bytes;
    bool closing;
    bool failed;

    // Only the namer's thread uses these, until it has failed or ended.
    struct error error;
    struct symbols *symbols;
    struct profile *piece;
    struct id_map lanes; // lane_samples, by the lane plus one, of those that have any
    note_list explanations;
};

void namer_draft_free(struct draft *draft)
{
    timeline_free(&draft->timeline);
    ARRAY_FREE(draft->names);
    notes_free(&draft->warnings);
}

static void jobs_move(struct job_list *to, struct job_list *from)
{
    if (from->first == NULL) {
        return;
    }
    *(to->first == NULL ? &to->first : &to->last->next) = from->first;
    to->last = from->last;
    *from = (struct job_list){0};
}

static void jobs_free(struct job_list *jobs)
{
    while (jobs->first != NULL) {
        struct job *job = jobs->first;
        jobs->first = job->next;
        if (job->kind == JOB_PIECE) {
            namer_draft_free(&job->draft);
        }
        free(job);
    }
}

static void lane_add(struct namer *namer, int32_t lane, struct sample sample)
{
    lane_samples *samples = id_map_find(&namer->lanes, lane + 1);
    if (samples == NULL) {
        samples = NEW(lane_samples, 1);
        id_map_put(&namer->lanes, lane + 1, samples);
    }
    ARRAY_PUSH(*samples, sample);
}

static void lane_free(void *samples)
{
    ARRAY_FREE(*(lane_samples *)samples);
    free(samples);
}

static void lane_empty(struct namer *namer, int32_t lane, struct timeline *timeline)
{
    lane_samples *samples = id_map_find(&namer->lanes, lane + 1);
    if (samples == NULL) {
        return;
    }
    ARRAY_EACH (sample, *samples) {
        ARRAY_PUSH(timeline->samples, *sample);
    }
    lane_free(samples);
    id_map_remove(&namer->lanes, lane + 1);
}

static void piece_complete(struct namer *namer, int32_t lane, struct draft *draft)
{
    struct profile *piece = namer->piece;
    ARRAY_PUSH(piece->timelines, draft->timeline);
    draft->timeline = (struct timeline){0};
    struct timeline *timeline = &ARRAY_LAST(piece->timelines);

    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    timeline->host = dictionary_add_text(&piece->dictionary, host);
    for (size_t index = 0; index < timeline->threads.count; index++) {
        timeline->threads.items[index].name =
            dictionary_add_text(&piece->dictionary, draft->names.items[index].text);
    }
    lane_empty(namer, lane, timeline);
    ARRAY_EACH (warning, draft->warnings) {
        notes_add(&piece->warnings, "%s", *warning);
    }
    ARRAY_EACH (warning, namer->explanations) {
        notes_add(&piece->warnings, "%s", *warning);
    }
}

static bool piece_hand_over(struct namer *namer, struct job *job)
{
    if (job->last) {
        symbols_explain(namer->symbols, &namer->explanations);
    }
    piece_complete(namer, job->lane, &job->draft);
    void *context = job->draft.context != NULL ? job->draft.context : namer->options->context;
    bool taken = namer->options->take_piece(context, namer->piece, &namer->error);
    if (namer->lanes.count > 0) {
        timeline_free(&namer->piece->timelines.items[--namer->piece->timelines.count]);
        notes_free(&namer->piece->warnings);
        return taken;
    }
    symbols_forget_dictionary(namer->symbols);
    profile_free(namer->piece);
    namer->piece = profile_new();
    return taken;
}

static void faults_tell(const struct namer *namer, void (*tell)(const char *note))
{
    note_list notes = {0};
    symbols_explain(namer->symbols, &notes);
    ARRAY_EACH (note, notes) {
        tell(*note);
    }
    notes_free(&notes);
}

static bool job_do(struct namer *namer, struct job *job)
{
    switch (job->kind) {
    case JOB_MAP:
        symbols_map(namer->symbols, job->pid, &job->mapping);
        break;
    case JOB_FORK:
        symbols_fork(namer->symbols, job->parent_pid, job->pid);
        break;
    case JOB_EXEC:
        symbols_exec(namer->symbols, job->pid);
        break;
    case JOB_EXIT:
        symbols_exit(namer->symbols, job->pid);
        break;
    case JOB_SAMPLE:
        job->sample.stack = symbols_resolve(namer->symbols, &job->raw, &namer->piece->dictionary);
        lane_add(namer, job->lane, job->sample);
        break;
    case JOB_EXPLAIN:
        faults_tell(namer, job->tell);
        break;
    case JOB_PIECE:
        return piece_hand_over(namer, job);
    }
    return true;
}

static void *namer_run(void *context)
{
    struct namer *namer = context;
    pthread_mutex_lock(&namer->lock);
    while (!namer->failed && (namer->pending.first != NULL || !namer->closing)) {
        if (namer->pending.first == NULL) {
            pthread_cond_wait(&namer->changed, &namer->lock);
            continue;
        }
        struct job_list jobs = {0};
        jobs_move(&jobs, &namer->pending);
        pthread_mutex_unlock(&namer->lock);

        bool good = true;
        size_t bytes = 0;
        for (struct job *job = jobs.first; good && job != NULL; job = job->next) {
            good = job_do(namer, job);
            bytes += job->bytes;
        }
        jobs_free(&jobs);

        pthread_mutex_lock(&namer->lock);
        namer->pending_bytes -= bytes;
        namer->failed = !good;
        pthread_cond_broadcast(&namer->changed);
    }
    pthread_mutex_unlock(&namer->lock);
    return NULL;
}

struct namer *namer_start(const struct record_options *options, struct error *error)
{
    struct namer *namer = NEW(struct namer, 1);
    namer->options = options;
    namer->symbols = symbols_new(&(struct symbols_options){
        .debug_directory = options->debug_directory,
        .lines = !options->no_lines,
        .ask_jvms = !options->no_jvm_attach,
        .no_kernel_names = options->no_kernel_names,
    });
    namer->piece = profile_new();
    pthread_mutex_init(&namer->lock, NULL);
    pthread_cond_init(&namer->changed, NULL);

    if (!thread_start(&namer->thread, namer_run, namer, error)) {
        namer->joined = true;
        namer_free(namer);
        return NULL;
    }
    return namer;
}

static void namer_join(struct namer *namer)
{
    if (namer->joined) {
        return;
    }
    pthread_mutex_lock(&namer->lock);
    namer->closing = true;
    pthread_cond_broadcast(&namer->changed);
    pthread_mutex_unlock(&namer->lock);
    pthread_join(namer->thread, NULL);
    namer->joined = true;
}

void namer_free(struct namer *namer)
{
    if (namer == NULL) {
        return;
    }
    pthread_mutex_lock(&namer->lock);
    jobs_free(&namer->pending);
    pthread_mutex_unlock(&namer->lock);
    namer_join(namer);
    jobs_free(&namer->fresh);
    symbols_free(namer->symbols);
    profile_free(namer->piece);
    id_map_free(&namer->lanes, lane_free);
    notes_free(&namer->explanations);
    pthread_cond_destroy(&namer->changed);
    pthread_mutex_destroy(&namer->lock);
    free(namer);
}

static struct job *job_add(struct namer *namer, enum job_kind kind, int32_t pid, size_t extra)
{
    struct job *job = memory_resize(NULL, 1, sizeof *job + extra);
    *job = (struct job){.kind = kind, .pid = pid, .bytes = sizeof *job + extra};
    jobs_move(&namer->fresh, &(struct job_list){job, job});
    namer->fresh_bytes += job->bytes;
    return job;
}

void namer_map(struct namer *namer, int32_t pid, const struct mapping *mapping)
{
    size_t size = strlen(mapping->path) + 1;
    struct job *job = job_add(namer, JOB_MAP, pid, size);
    job->mapping = *mapping;
    job->mapping.path = memcpy(job->extra, mapping->path, size);
}

void namer_fork(struct namer *namer, int32_t parent_pid, int32_t child_pid)
{
    job_add(namer, JOB_FORK, child_pid, 0)->parent_pid = parent_pid;
}

void namer_exec(struct namer *namer, int32_t pid)
{
    job_add(namer, JOB_EXEC, pid, 0);
}

void namer_exit(struct namer *namer, int32_t pid)
{
    job_add(namer, JOB_EXIT, pid, 0);
}

static const void *bytes_keep(void *to, const void *from, size_t size)
{
    return size > 0 ? memcpy(to, from, size) : to;
}

void namer_sample(struct namer *namer, int32_t lane, const struct sample *sample,
                  const struct raw_sample *raw)
{
    size_t kernel_size = raw->kernel_depth * sizeof(uint64_t);
    size_t user_size = raw->user_depth * sizeof(uint64_t);
    struct job *job =
        job_add(namer, JOB_SAMPLE, raw->pid, kernel_size + user_size + raw->stack_size);
    job->lane = lane;
    job->sample = *sample;
    job->raw = *raw;
    uint64_t *user = job->extra + raw->kernel_depth;
    job->raw.kernel = bytes_keep(job->extra, raw->kernel, kernel_size);
    job->raw.user = bytes_keep(user, raw->user, user_size);
    job->raw.stack = bytes_keep(user + raw->user_depth, raw->stack, raw->stack_size);
    if (raw->registers != NULL) {
        job->registers = *raw->registers;
        job->raw.registers = &job->registers;
    }
}

void namer_explain(struct namer *namer, void (*tell)(const char *note))
{
    job_add(namer, JOB_EXPLAIN, 0, 0)->tell = tell;
}

void namer_piece(struct namer *namer, int32_t lane, struct draft *draft, bool last)
{
    struct job *job = job_add(namer, JOB_PIECE, 0, 0);
    size_t held = draft->timeline.events.count * sizeof(struct scheduler_event);
    job->bytes += held;
    namer->fresh_bytes += held;
    job->lane = lane;
    job->draft = *draft;
    job->last = last;
    *draft = (struct draft){0};
}

bool namer_submit(struct namer *namer, struct error *error)
{
    pthread_mutex_lock(&namer->lock);
    bool any = namer->fresh.first != NULL;
    while (!namer->failed && namer->pending_bytes > MOST_PENDING_BYTES) {
        pthread_cond_wait(&namer->changed, &namer->lock);
    }
    jobs_move(&namer->pending, &namer->fresh);
    namer->pending_bytes += namer->fresh_bytes;
    namer->fresh_bytes = 0;
    bool failed = namer->failed;
    pthread_mutex_unlock(&namer->lock);
    if (any) {
        pthread_cond_broadcast(&namer->changed);
    }
    if (failed) {
        *error = namer->error;
    }
    return !failed;
}

bool namer_finish(struct namer *namer, note_list *warnings, struct error *error)
{
    namer_submit(namer, error);
    namer_join(namer);
    ARRAY_EACH (warning, namer->explanations) {
        notes_add(warnings, "%s", *warning);
    }
    if (namer->failed) {
        *error = namer->error;
    }
    return !namer->failed;
}
