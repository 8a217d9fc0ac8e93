// The recording has the CPU time of every request, sampled or not. Walking through it, what the
// spans leave unexplained is paid off with copies of sampled requests, so bursts keep their size.
#include "forecast/infer/entries.h"

#include "base/rank.h"

#define LONGEST_PIECE (50 * MILLISECOND)

struct piece {
    struct interval time;
    int64_t busy_since;
    int64_t cpu;
};
typedef ARRAY(struct piece) piece_list;

struct priced_visit {
    int64_t cost;
    uint32_t visit;
};

struct filler {
    const struct study *study;
    struct random *random;
    ARRAY(struct priced_visit) prices; // by cost
    entry_list *entries;
    bool by_burst;
    int64_t owed; // CPU time that no request accounts for yet
};

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;
    return a->time.start != b->time.start ? ORDER(a->time.start, b->time.start)
                                          : ORDER(a->cpu, b->cpu);
}

static int compare_prices(const void *left, const void *right)
{
    const struct priced_visit *a = left;
    const struct priced_visit *b = right;
    return a->cost != b->cost ? ORDER(a->cost, b->cost) : ORDER(a->visit, b->visit);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->start != b->start) {
        return ORDER(a->start, b->start);
    }
    return a->visit != b->visit ? ORDER(a->visit, b->visit) : ORDER(a->arrival, b->arrival);
}

static int64_t cost_of(const struct visit *visit)
{
    return MAXIMUM(visit->cpu + visit->helper_cpu, 10 * MICROSECOND);
}

// A dedicated thread's burst begins with a request, however long it then had to share a CPU.
static void list_bursts(const struct study *study, piece_list *pieces)
{
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        ARRAY_EACH (burst, study->activity->tracks[thread].bursts) {
            if (study->roles[thread] == ROLE_SERVING) {
                ARRAY_PUSH(*pieces,
                           (struct piece){{burst->ready, burst->end}, burst->ready, burst->work});
            }
        }
    }
    ARRAY_SORT(*pieces, compare_pieces);
}

static void list_stretches(const struct study *study, piece_list *pieces)
{
    interval_list busy = {0};
    intervals_append(&busy, &study->serving_busy);
    intervals_append(&busy, &study->helper_busy);
    ARRAY_EACH (sample, study->timeline->samples) {
        if (!study->activity->scheduler && study->roles[sample->thread] == ROLE_SERVING) {
            ARRAY_PUSH(busy, (struct interval){sample->time - sample->period, sample->time});
        }
    }
    intervals_merge(&busy, 100 * MICROSECOND);
    ARRAY_EACH (stretch, busy) {
        for (int64_t start = stretch->start; start < stretch->end; start += LONGEST_PIECE) {
            int64_t end = MINIMUM(start + LONGEST_PIECE, stretch->end);
            int64_t cpu = curve_area(&study->serving_cpu, start, end) +
                          curve_area(&study->helper_cpu, start, end);
            ARRAY_PUSH(*pieces, (struct piece){{start, end}, stretch->start, cpu});
        }
    }
    ARRAY_FREE(busy);
}

// A stand-in queued about as long as the sampled requests beside it in the same busy stretch.
static int64_t wait_at(const struct study *study, int64_t time, int64_t busy_since)
{
    size_t rank = ARRAY_RANK(study->visits, request.start, time);
    struct interval known = {busy_since, time};
    double before = 0;
    if (rank > 0 && study->visits.items[rank - 1].request.start >= busy_since) {
        const struct request *request = &study->visits.items[rank - 1].request;
        known.start = request->start;
        before = (double)(request->start - request->arrival);
    }
    double after = before;
    if (rank < study->visits.count && study->visits.items[rank].request.arrival < time) {
        const struct request *request = &study->visits.items[rank].request;
        known.end = request->start;
        after = (double)(request->start - request->arrival);
    }
    double along = (double)(time - known.start) / (double)(known.end - known.start + 1);
    return MINIMUM((int64_t)(before + (after - before) * along), time - busy_since);
}

static const struct priced_visit *nearest_price(const struct filler *filler)
{
    size_t rank = ARRAY_RANK(filler->prices, cost, filler->owed) + random_below(filler->random, 2);
    return &filler->prices.items[CLAMP(rank, 1, filler->prices.count) - 1];
}

// What one request could have done is taken to be one. More is a run of requests from the mix.
static void fill_piece(struct filler *filler, const struct piece *piece)
{
    size_t count = filler->prices.count;
    int64_t least = filler->prices.items[rank_index(count, 0.05)].cost;
    int64_t total = filler->owed;
    int64_t dearest = ARRAY_LAST(filler->prices).cost;
    int64_t most =
        filler->by_burst ? 2 * dearest : filler->prices.items[rank_index(count, 0.98)].cost;
    bool single = total <= most && piece->time.start == piece->busy_since &&
                  filler->study->activity->scheduler;
    while (filler->owed > least) {
        const struct priced_visit *price =
            &filler->prices.items[random_below(filler->random, count)];
        price = single ? nearest_price(filler) : price;
        double along = (double)(total - filler->owed) / (double)total;
        int64_t start =
            piece->time.start + (int64_t)(along * (double)(piece->time.end - piece->time.start));
        int64_t arrival = start - wait_at(filler->study, start, piece->busy_since);
        ARRAY_PUSH(*filler->entries, (struct entry){arrival, start, price->visit, true});
        filler->owed -= price->cost;
        if (single && price->cost < dearest) {
            break;
        }
    }
}

static bool fills_by_burst(const struct study *study)
{
    return study->dedicated && study->activity->scheduler && study->helper_bursts.count == 0 &&
           !study->locks;
}

static piece_list list_filled(const struct study *study)
{
    piece_list pieces = {0};
    if (fills_by_burst(study)) {
        list_bursts(study, &pieces);
    } else {
        list_stretches(study, &pieces);
    }
    size_t kept = 0;
    ARRAY_EACH (piece, pieces) {
        pieces.items[kept] = *piece;
        kept += intervals_overlap(&study->filled, piece->time.start, piece->time.end) != 0;
    }
    pieces.count = kept;
    return pieces;
}

static void add_stand_ins(const struct study *study, entry_list *entries, struct random *random)
{
    struct filler filler = {
        .study = study, .random = random, .entries = entries, .by_burst = fills_by_burst(study)};
    for (uint32_t index = 0; index < study->visits.count; index++) {
        ARRAY_PUSH(filler.prices,
                   (struct priced_visit){cost_of(&study->visits.items[index]), index});
    }
    ARRAY_SORT(filler.prices, compare_prices);
    piece_list pieces = list_filled(study);

    size_t paid = 0;
    ARRAY_EACH (piece, pieces) {
        int64_t until = filler.by_burst ? piece->time.start : piece->time.end;
        for (; paid < study->visits.count && study->visits.items[paid].from <= until; paid++) {
            filler.owed -= study_is_sparse(study) ? cost_of(&study->visits.items[paid]) : 0;
        }
        filler.owed += (int64_t)((double)piece->cpu * study_kept_share(study, piece->time.start));
        fill_piece(&filler, piece);
    }
    ARRAY_FREE(pieces);
    ARRAY_FREE(filler.prices);
    ARRAY_SORT(*entries, compare_entries);
}

entry_list entries_draw(const struct study *study, struct random *random)
{
    entry_list entries = {0};
    for (uint32_t index = 0; index < study->visits.count; index++) {
        const struct request *request = &study->visits.items[index].request;
        ARRAY_PUSH(entries, (struct entry){request->arrival, request->start, index, false});
    }
    if (study->filled.count > 0 && study->visits.count > 0) {
        add_stand_ins(study, &entries, random);
    }
    return entries;
}

double entries_expect(const struct study *study)
{
    double visits = (double)study->visits.count;
    if (study->filled.count == 0 || study->visits.count == 0) {
        return visits;
    }
    double paid = 0;
    ARRAY_EACH (visit, study->visits) {
        paid += (double)cost_of(visit);
    }
    double owed = study_is_sparse(study) ? -paid : 0;
    piece_list pieces = list_filled(study);
    ARRAY_EACH (piece, pieces) {
        owed += (double)piece->cpu * study_kept_share(study, piece->time.start);
    }
    ARRAY_FREE(pieces);
    return visits + MAXIMUM(owed, 0) / paid * visits;
}
