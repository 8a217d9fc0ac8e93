// A span's thread.id may be the kernel's, a container's, the runtime's own, or absent, so it is
// never trusted unchecked. The thread that wrote a span's timestamps was on a CPU at those moments:
// each request votes for such threads, and requests with the same id pool their votes.
#include "base/rank.h"
#include "base/sort.h"
#include "forecast/infer/stages.h"

#define CLOCK_SLACK (30 * MICROSECOND)
#define SHORTEST_RUN (40 * MICROSECOND) // less is a poller's glance, and no part of a handler
#define INDEX_PIECE (2 * MILLISECOND)

// A run, or a piece of a long one, so that a search by time need look back only so far.
struct piece {
    int64_t start;
    int64_t end;
    uint32_t thread;
};

struct vote {
    uint32_t worker;
    uint32_t thread;
    double weight;
};
typedef ARRAY(struct vote) vote_list;

struct thread_key {
    int64_t id;
    uint32_t thread;
};

struct binder {
    struct study *study;
    int64_t cut; // how much earlier than the truth the spans' times may be
    ARRAY(struct piece) pieces;
    ARRAY(struct thread_key) keys; // threads by the ids that a span might use
    uint32_t *workers;             // for each request: one number for each distinct thread.id
    size_t worker_count;
    bool *excluded; // by thread
};

static int compare_keys(const void *left, const void *right)
{
    const struct thread_key *a = left;
    const struct thread_key *b = right;
    return a->id != b->id ? ORDER(a->id, b->id) : ORDER(a->thread, b->thread);
}

static int compare_votes(const void *left, const void *right)
{
    const struct vote *a = left;
    const struct vote *b = right;
    if (a->worker != b->worker) {
        return ORDER(a->worker, b->worker);
    }
    return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->weight, b->weight);
}

static void index_threads(struct binder *binder)
{
    const struct study *study = binder->study;
    int64_t shortest =
        MINIMUM(SHORTEST_RUN, study->activity->cpu / (int64_t)study->visits.count / 10);
    for (uint32_t thread = 0; thread < study->activity->track_count; thread++) {
        const struct thread *facts = &study->timeline->threads.items[thread];
        ARRAY_PUSH(binder->keys, (struct thread_key){facts->tid, thread});
        if (facts->namespace_tid != 0 && facts->namespace_tid != facts->tid) {
            ARRAY_PUSH(binder->keys, (struct thread_key){facts->namespace_tid, thread});
        }
        ARRAY_EACH (run, study->activity->tracks[thread].runs) {
            bool counts = study->activity->scheduler && run->end - run->start >= shortest;
            for (int64_t start = run->start; counts && start < run->end; start += INDEX_PIECE) {
                ARRAY_PUSH(binder->pieces,
                           (struct piece){start, MINIMUM(run->end, start + INDEX_PIECE), thread});
            }
        }
    }
    ARRAY_SORT_BY_TIME(binder->pieces);
    ARRAY_SORT(binder->keys, compare_keys);
}

// A request without a thread.id is a worker by itself.
static void number_workers(struct binder *binder)
{
    struct intern_table table = {0};
    for (size_t index = 0; index < binder->study->visits.count; index++) {
        const struct request *request = &binder->study->visits.items[index].request;
        int64_t key[] = {request->thread_id,
                         request->thread_id != 0 ? request->resource : (int64_t)index};
        binder->workers[index] = intern_add(&table, key, sizeof key);
    }
    binder->worker_count = table.entries.count;
    intern_free(&table);
}

static bool on_cpu(const struct binder *binder, uint32_t thread, int64_t time)
{
    return track_cpu(&binder->study->activity->tracks[thread], time - CLOCK_SLACK,
                     time + binder->cut + CLOCK_SLACK) >= CLOCK_SLACK / 2;
}

// The share of the thread's bursts around the span that lies inside it. A thread that was busy with
// something else all along scores little.
static double snugness(const struct binder *binder, uint32_t thread, const struct request *request)
{
    const struct track *track = &binder->study->activity->tracks[thread];
    int64_t end = request->end + binder->cut;
    int64_t around = 1;
    for (size_t index = track_burst_from(track, request->start);
         index < track->bursts.count && track->bursts.items[index].ready <= end; index++) {
        around += track->bursts.items[index].work;
    }
    return (double)track_cpu(track, request->start, end) / (double)around;
}

static void cast_votes(const struct binder *binder, size_t index, vote_list *votes)
{
    const struct request *request = &binder->study->visits.items[index].request;
    size_t first_vote = votes->count;
    size_t rank = ARRAY_RANK(binder->pieces, start, request->start + binder->cut + CLOCK_SLACK);
    for (; rank > 0; rank--) {
        const struct piece *piece = &binder->pieces.items[rank - 1];
        if (piece->start + INDEX_PIECE < request->start - CLOCK_SLACK) {
            break;
        }
        bool skip = piece->end < request->start - CLOCK_SLACK || binder->excluded[piece->thread];
        for (size_t earlier = first_vote; earlier < votes->count; earlier++) {
            skip |= votes->items[earlier].thread == piece->thread;
        }
        if (!skip) {
            double weight = 0.5 + on_cpu(binder, piece->thread, request->end) +
                            snugness(binder, piece->thread, request);
            ARRAY_PUSH(*votes, (struct vote){binder->workers[index], piece->thread, weight});
        }
    }
}

// The thread that has the span's id and the most CPU time in it, or NO_ID. Ids are used again.
static uint32_t named_thread(const struct binder *binder, const struct request *request)
{
    uint32_t best = NO_ID;
    double best_fit = -1;
    for (size_t rank = ARRAY_RANK(binder->keys, id, request->thread_id);
         rank > 0 && binder->keys.items[rank - 1].id == request->thread_id; rank--) {
        uint32_t thread = binder->keys.items[rank - 1].thread;
        double fit = snugness(binder, thread, request);
        if (fit > best_fit) {
            best = thread;
            best_fit = fit;
        }
    }
    return request->thread_id == 0 ? NO_ID : best;
}

// Takes the ids at their word, and keeps that if the named threads did run in their spans.
static bool bind_by_name(const struct binder *binder)
{
    struct study *study = binder->study;
    size_t named = 0;
    size_t ran = 0;
    double cpu = 0;
    double by_chance = 0;
    double duration = 0;
    ARRAY_EACH (visit, study->visits) {
        const struct request *request = &visit->request;
        visit->thread = named_thread(binder, request);
        if (visit->thread != NO_ID) {
            const struct track *track = &study->activity->tracks[visit->thread];
            int64_t inside = track_cpu(track, request->start, request->end + binder->cut);
            double length = (double)(request->end - request->start);
            named++;
            ran += inside > 0;
            cpu += (double)inside;
            duration += length;
            by_chance += length * (double)track->cpu / (double)MAXIMUM(study->activity->length, 1);
        }
    }
    // A thread that is never sampled is not in the recording at all.
    bool holds = study->activity->scheduler ? 10 * ran >= 9 * study->visits.count
                                            : 2 * named >= study->visits.count &&
                                                  cpu >= MINIMUM(1.1 * by_chance, duration / 2);
    ARRAY_EACH (visit, study->visits) {
        visit->thread = holds ? visit->thread : NO_ID;
    }
    return holds;
}

// Requests with the same id go to the thread with most of their votes.
static void bind_ids_by_vote(const struct binder *binder)
{
    struct study *study = binder->study;
    vote_list votes = {0};
    for (size_t index = 0; index < study->visits.count; index++) {
        cast_votes(binder, index, &votes);
    }
    ARRAY_SORT(votes, compare_votes);
    struct vote *winners = NEW(struct vote, binder->worker_count);
    double total = 0;
    ARRAY_EACH (vote, votes) {
        bool same = vote > votes.items && vote[-1].worker == vote->worker &&
                    vote[-1].thread == vote->thread;
        total = vote->weight + (same ? total : 0);
        if (total > winners[vote->worker].weight) {
            winners[vote->worker] = (struct vote){vote->worker, vote->thread, total};
        }
    }
    for (size_t index = 0; index < study->visits.count; index++) {
        const struct vote *winner = &winners[binder->workers[index]];
        study->visits.items[index].thread = winner->weight > 0 ? winner->thread : NO_ID;
    }
    free(winners);
    ARRAY_FREE(votes);
}

// Without ids, each request goes to its best thread, and rather to one that has no span open.
static void bind_one_by_one(const struct binder *binder)
{
    struct study *study = binder->study;
    int64_t *busy_until = NEW(int64_t, study->activity->track_count);
    vote_list votes = {0};
    for (size_t index = 0; index < study->visits.count; index++) {
        struct visit *visit = &study->visits.items[index];
        struct vote best = {.thread = NO_ID};
        votes.count = 0;
        cast_votes(binder, index, &votes);
        ARRAY_EACH (vote, votes) {
            vote->weight += busy_until[vote->thread] <= visit->request.start + binder->cut;
            best = vote->weight > best.weight ? *vote : best;
        }
        visit->thread = best.thread;
        if (best.thread != NO_ID) {
            busy_until[best.thread] = MAXIMUM(busy_until[best.thread], visit->request.end);
        }
    }
    free(busy_until);
    ARRAY_FREE(votes);
}

// A thread's name without its number: "pool-1-thread-7" is one of "pool--thread-".
static uint32_t family_of(const struct study *study, uint32_t thread, struct intern_table *families)
{
    char stem[64];
    size_t length = 0;
    const char *name = study_thread_name(study, thread);
    for (; *name != '\0' && length < sizeof stem; name++) {
        if (*name < '0' || *name > '9') {
            stem[length++] = *name;
        }
    }
    return intern_add(families, stem, length);
}

// A compiler or a poller wins the odd vote just by running. But its family wins few, or it is never
// the only thread running as a span starts. Returns whether any such had won.
static bool exclude_bystanders(const struct binder *binder)
{
    const struct study *study = binder->study;
    size_t threads = study->activity->track_count;
    struct record {
        double wins;
        double family_wins; // of the family with this number
        double stood;
        double stood_alone;
    } *records = NEW(struct record, threads), all = {0};
    struct intern_table families = {0};
    vote_list votes = {0};
    for (size_t index = 0; index < study->visits.count; index++) {
        uint32_t thread = study->visits.items[index].thread;
        if (thread != NO_ID) {
            records[thread].wins++;
            records[family_of(study, thread, &families)].family_wins++;
        }
        votes.count = 0;
        cast_votes(binder, index, &votes);
        ARRAY_EACH (vote, votes) {
            records[vote->thread].stood++;
            records[vote->thread].stood_alone += votes.count == 1;
        }
        all.stood += (double)votes.count;
        all.stood_alone += votes.count == 1;
    }
    bool found = false;
    for (uint32_t thread = 0; thread < threads; thread++) {
        const struct record *own = &records[thread];
        double family_wins = records[family_of(study, thread, &families)].family_wins;
        double expected_alone = own->stood * all.stood_alone / MAXIMUM(all.stood, 1);
        binder->excluded[thread] =
            10 * family_wins < (double)study->visits.count ||
            (expected_alone >= 5 && own->stood_alone < 0.15 * expected_alone &&
             own->wins < 0.8 * own->stood);
        found |= binder->excluded[thread] && own->wins > 0;
    }
    ARRAY_FREE(votes);
    free(records);
    intern_free(&families);
    return found;
}

static void bind_by_vote(const struct binder *binder)
{
    if (2 * binder->worker_count <= binder->study->visits.count) {
        bind_ids_by_vote(binder);
        return;
    }
    bind_one_by_one(binder);
    if (exclude_bystanders(binder)) {
        bind_one_by_one(binder);
    }
}

// Narrows the shifts that would put `time` inside one of the thread's bursts.
static void narrow_shift(const struct track *track, int64_t time, struct interval *shift)
{
    size_t index = track_burst_from(track, time + shift->start);
    if (index < track->bursts.count && track->bursts.items[index].ready - time <= shift->end) {
        shift->start = MAXIMUM(shift->start, track->bursts.items[index].ready - time);
        shift->end = MINIMUM(shift->end, track->bursts.items[index].end - time);
    }
}

// A span whose start was cut to the millisecond keeps its duration, so it slides back into place.
static void restore_cut_times(const struct binder *binder)
{
    ARRAY_EACH (visit, binder->study->visits) {
        struct request *request = &visit->request;
        struct interval shift = {0, binder->cut};
        if (visit->thread != NO_ID && binder->study->activity->scheduler) {
            const struct track *track = &binder->study->activity->tracks[visit->thread];
            narrow_shift(track, request->start, &shift);
            narrow_shift(track, request->end, &shift);
        }
        int64_t slide = (shift.start + shift.end) / 2;
        request->start += slide;
        request->end += slide;
        if (!request->has_caller) {
            request->arrival += slide;
            request->done += slide;
        }
    }
}

static int compare_visits(const void *left, const void *right)
{
    const struct request *a = &((const struct visit *)left)->request;
    const struct request *b = &((const struct visit *)right)->request;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->span_id, b->span_id);
}

// Dedicated threads never have two spans open, and end the spans that they start. Ids that couldn't
// be tied to the kernel's threads tell the first as well as any.
static void classify_threads(const struct binder *binder, bool named)
{
    struct study *study = binder->study;
    int64_t *busy_until = NEW(int64_t, binder->worker_count + study->activity->track_count);
    size_t known = 0;
    size_t overlaps = 0;
    size_t strays = 0;
    for (size_t index = 0; index < study->visits.count; index++) {
        const struct visit *visit = &study->visits.items[index];
        if (visit->thread == NO_ID && visit->request.thread_id == 0) {
            continue;
        }
        size_t worker = visit->request.thread_id != 0 ? binder->workers[index]
                                                      : binder->worker_count + visit->thread;
        known++;
        overlaps +=
            MINIMUM(busy_until[worker], visit->request.end) > visit->request.start + binder->cut;
        busy_until[worker] = MAXIMUM(busy_until[worker], visit->request.end);
        strays += study->activity->scheduler &&
                  (visit->thread == NO_ID || !on_cpu(binder, visit->thread, visit->request.end));
    }
    free(busy_until);
    bool mostly_known = 10 * known >= 9 * study->visits.count;
    study->pinned = mostly_known && 20 * strays <= known;
    study->dedicated = mostly_known && (study->pinned || named) && 50 * overlaps <= known;
}

void binding_find(struct study *study)
{
    struct binder binder = {
        .study = study,
        .cut = MILLISECOND,
        .workers = NEW(uint32_t, study->visits.count),
        .excluded = NEW(bool, study->activity->track_count),
    };
    ARRAY_EACH (visit, study->visits) {
        binder.cut = visit->request.start % MILLISECOND == 0 ? binder.cut : 0;
    }
    index_threads(&binder);
    number_workers(&binder);

    bool named = bind_by_name(&binder);
    if (!named && study->activity->scheduler) {
        bind_by_vote(&binder);
    }
    classify_threads(&binder, named);
    if (binder.cut > 0) {
        restore_cut_times(&binder);
        ARRAY_SORT(study->visits, compare_visits);
    }
    free(binder.workers);
    free(binder.excluded);
    ARRAY_FREE(binder.pieces);
    ARRAY_FREE(binder.keys);
}
