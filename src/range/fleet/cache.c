#include "range/fleet/cache.h"

#include <inttypes.h>
#include <xxhash.h>

#include "range/fleet/verdict_text.h"

static void write_notes(FILE *out, const note_list *notes)
{
    ARRAY_EACH (note, *notes) {
        fprintf(out, "%s%c", *note, '\0');
    }
}

static void write_options(FILE *out, const struct forecast_options *options)
{
    fprintf(out, "%d %d %d %a ", options->limit_kind, options->restart, options->callers,
            options->traffic);
    ARRAY_EACH (goal, options->goals) {
        fprintf(out, "%s%c", goal->text, '\0');
    }
}

static void write_facts(FILE *out, const struct range_facts *facts)
{
    const struct range_usage *usage = &facts->usage;
    fprintf(out, "%d %a %a %" PRId64 " %d %d %a %a %d ", usage->replicas, usage->mean_replicas,
            usage->p95_cores, usage->size.quota, usage->size.cpus, facts->is_whole, facts->lift,
            facts->shortfall, confidence_of_time(usage->alive_seconds));
    fprintf(out, "%d %d %d %d ", usage->may_have_more_replicas, usage->has_lost_replicas,
            usage->is_gone, usage->is_intermittent);
    ARRAY_EACH (window, facts->windows) {
        fprintf(out, "%s %" PRId64 " %" PRId64 " ", window->select, window->interval.start,
                window->interval.end);
    }
    write_notes(out, &facts->warnings);
}

// What is stored never changes, but more of it may arrive late, so counts tell a window's states
// apart.
static void write_counts(FILE *out, const struct profile *profile)
{
    fprintf(out, "%zu ", profile->spans.spans.count);
    ARRAY_EACH (timeline, profile->timelines) {
        fprintf(out, "%zu %zu %zu ", timeline->samples.count, timeline->events.count,
                timeline->readings.count);
    }
    write_notes(out, &profile->warnings);
}

// Where samples prove unfit, the forecast falls back on these.
static void write_alternatives(FILE *out, const struct range_forecast *work)
{
    size_t written = 0;
    ARRAY_EACH (window, work->reader.windows) {
        if (!work->facts.has_scheduler && window->has_scheduler &&
            written++ < CHOICE_MOST_WINDOWS) {
            fprintf(out, "%" PRId64 " %" PRId64 " ", window->interval.start, window->cpu);
        }
    }
}

struct fleet_key fleet_key_of(const struct range_forecast *work)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    // During an upgrade, the servers of one store differ.
    fprintf(out, "%s %d ", CORECAST_VERSION, FLEET_VERDICT_FORMAT);
    write_options(out, &work->question->options);
    write_facts(out, &work->facts);
    write_counts(out, work->profile);
    write_alternatives(out, work);
    char *text = memory_stream_close(&stream);
    XXH128_hash_t hash = XXH3_128bits(text, stream.size);
    free(text);
    return (struct fleet_key){hash.low64, hash.high64};
}

static struct fleet_cache_entry *find_entry(const struct fleet_cache *cache, struct fleet_key key)
{
    ARRAY_EACH (entry, cache->entries) {
        if (fleet_keys_equal(entry->key, key)) {
            return entry;
        }
    }
    return NULL;
}

bool fleet_cache_find(struct fleet_cache *cache, struct fleet_key key,
                      struct fleet_verdict *verdict)
{
    pthread_mutex_lock(&cache->lock);
    struct fleet_cache_entry *entry = find_entry(cache, key);
    if (entry != NULL) {
        entry->used = ++cache->clock;
        *verdict = fleet_verdict_copy(&entry->verdict);
    }
    pthread_mutex_unlock(&cache->lock);
    return entry != NULL;
}

// A new entry, or once there is no room the one that was used longest ago.
static struct fleet_cache_entry *find_room(struct fleet_cache *cache)
{
    if (cache->entries.count < FLEET_CACHE_SIZE) {
        ARRAY_PUSH(cache->entries, (struct fleet_cache_entry){0});
    }
    struct fleet_cache_entry *oldest = cache->entries.items;
    ARRAY_EACH (entry, cache->entries) {
        oldest = entry->used < oldest->used ? entry : oldest;
    }
    return oldest;
}

void fleet_cache_keep(struct fleet_cache *cache, struct fleet_key key,
                      const struct fleet_verdict *verdict)
{
    pthread_mutex_lock(&cache->lock);
    struct fleet_cache_entry *entry = find_entry(cache, key);
    entry = entry != NULL ? entry : find_room(cache);
    fleet_verdict_free(&entry->verdict);
    *entry = (struct fleet_cache_entry){key, ++cache->clock, fleet_verdict_copy(verdict)};
    pthread_mutex_unlock(&cache->lock);
}
