#include "forecast/replay/replay.h"

#include <string.h>

// What a timer's id stands for is in its top two bits.
enum {
    TIMER_TASK,
    TIMER_JOB,
    TIMER_TURN
};
#define TIMER_SHIFT 30
#define TIMER(kind, index) ((uint32_t)(kind) << TIMER_SHIFT | (index))

// A job in progress, or a piece of work that one spawned.
struct task {
    uint32_t job;    // NO_ID when spawned
    uint32_t parent; // NO_ID unless spawned
    const struct step *step;
    const struct step *last;
    int64_t work;         // left of the step that it runs or queues for
    int64_t request_work; // all of that step, if it is a handler's
    int64_t since;        // when it took its place, or began to queue
    uint32_t lane;        // where it has a place to run, or NO_ID
    uint32_t next;        // among the free tasks
    uint32_t children;
    bool acquiring; // it queues to acquire, not to run
    bool resuming;  // from a wait
    bool joining;
    bool finished;
};

struct lane_state {
    struct lane lane;
    double work_scale;
    int taken;
    struct heap queue;
    int64_t round;
    ARRAY(uint32_t) runners; // oldest first; kept only where there are turns
    bool turn_pending;
    int64_t changed;
    double taken_time;
};

// The recorded GC threads' work in one pause, gathered until its STEP_JOIN.
struct collection {
    int parts;
    int64_t work;
    int64_t longest;
};

struct player {
    const struct workload *workload;
    const struct lane_sizes *sizes;
    struct collection collection;
    struct machine *machine;
    int64_t now;
    struct heap timers;
    ARRAY(struct task) tasks;
    uint32_t free_tasks;
    struct lane_state *lanes;
    struct followers followers;
    struct outcome *outcomes;
    ARRAY(uint32_t) ready; // tasks that can take their next step now
    double total_work;
    int64_t request_work_left;
    int64_t backlog; // of requests' work, when the last job arrived
};

static struct task *task_at(const struct player *player, uint32_t id)
{
    return &player->tasks.items[id];
}

static uint32_t task_new(struct player *player, uint32_t job, uint32_t parent)
{
    uint32_t id = player->free_tasks;
    if (id == NO_ID) {
        id = (uint32_t)player->tasks.count;
        ARRAY_PUSH(player->tasks, (struct task){0});
    } else {
        player->free_tasks = task_at(player, id)->next;
    }
    *task_at(player, id) = (struct task){.job = job, .parent = parent, .lane = NO_ID};
    return id;
}

static void task_recycle(struct player *player, uint32_t id)
{
    struct task *task = task_at(player, id);
    if (task->finished && task->children == 0) {
        task->next = player->free_tasks;
        player->free_tasks = id;
    }
}

static void release_followers(struct player *player, uint32_t job, enum release moment)
{
    for (uint32_t id = player->followers.first[job]; id != NO_ID; id = player->followers.next[id]) {
        const struct job *follower = &player->workload->jobs.items[id];
        if (follower->release == moment) {
            heap_push(&player->timers, player->now + follower->delay, TIMER(TIMER_JOB, id));
        }
    }
}

static void note_start(struct player *player, uint32_t job)
{
    if (job != NO_ID && player->outcomes[job].started == INT64_MIN) {
        player->outcomes[job].started = player->now;
        release_followers(player, job, RELEASE_AFTER_START);
    }
}

static void lane_count(struct player *player, struct lane_state *lane, int change)
{
    if (lane->taken > 0) {
        lane->taken_time += (double)lane->taken * (double)(player->now - lane->changed);
    }
    lane->changed = player->now;
    lane->taken += change;
    if (lane->lane.stops_world) {
        machine_pause(player->machine, player->now, lane->taken > 0);
    }
}

// A turn ends once the runner has had it, and the first in the queue has waited, that long.
static int64_t turn_end(const struct player *player, const struct lane_state *lane)
{
    int64_t held = task_at(player, lane->runners.items[0])->since;
    if (lane->lane.order == ORDER_TIMERS_FIRST) {
        return held + lane->lane.turn;
    }
    return MAXIMUM(held, task_at(player, lane->queue.entries.items[0].id)->since) + lane->lane.turn;
}

static void plan_turn(struct player *player, uint32_t lane_id, int64_t earliest)
{
    struct lane_state *lane = &player->lanes[lane_id];
    if (lane->runners.count > 0 && lane->queue.entries.count > 0 && !lane->turn_pending) {
        lane->turn_pending = true;
        heap_push(&player->timers, MAXIMUM(earliest, turn_end(player, lane)),
                  TIMER(TIMER_TURN, lane_id));
    }
}

static void lane_admit(struct player *player, uint32_t lane_id, uint32_t id, bool continues)
{
    struct lane_state *lane = &player->lanes[lane_id];
    struct task *task = task_at(player, id);
    lane_count(player, lane, +1);
    if (task->acquiring) {
        ARRAY_PUSH(player->ready, id);
        return;
    }
    task->resuming = false;
    task->lane = lane_id;
    task->since = player->now;
    if (lane->lane.turn > 0) {
        ARRAY_PUSH(lane->runners, id);
    }
    if (lane->lane.serves) {
        note_start(player, task->job);
    }
    machine_submit(player->machine, player->now, id, task->work, continues, lane->lane.pausable);
}

static bool lane_has_room(const struct lane_state *lane)
{
    return lane->lane.places == 0 || lane->taken < lane->lane.places;
}

static int64_t queue_key(const struct lane_state *lane, const struct task *task)
{
    switch (lane->lane.order) {
    case ORDER_ROUNDS:
        return 2 * (lane->round + 1) + !task->resuming;
    case ORDER_TIMERS_FIRST:
        return !task->resuming;
    default:
        return 0;
    }
}

static void lane_enter(struct player *player, uint32_t lane_id, uint32_t id, bool acquiring)
{
    struct lane_state *lane = &player->lanes[lane_id];
    struct task *task = task_at(player, id);
    task->acquiring = acquiring;
    if (lane_has_room(lane)) {
        lane_admit(player, lane_id, id, false);
        return;
    }
    task->since = player->now;
    heap_push(&lane->queue, queue_key(lane, task), id);
    plan_turn(player, lane_id, player->now);
}

// The thread behind the freed place goes straight on to the next in the queue.
static void lane_leave(struct player *player, uint32_t lane_id)
{
    struct lane_state *lane = &player->lanes[lane_id];
    lane_count(player, lane, -1);
    if (lane->queue.entries.count > 0) {
        lane->round = heap_least(&lane->queue) / 2;
        lane_admit(player, lane_id, heap_remove(&lane->queue, 0), true);
        plan_turn(player, lane_id, player->now);
    }
}

static void stop_running(struct player *player, uint32_t id)
{
    uint32_t lane_id = task_at(player, id)->lane;
    if (lane_id == NO_ID) {
        return;
    }
    task_at(player, id)->lane = NO_ID;
    struct lane_state *lane = &player->lanes[lane_id];
    size_t kept = 0;
    ARRAY_EACH (runner, lane->runners) {
        if (*runner != id) {
            lane->runners.items[kept++] = *runner;
        }
    }
    lane->runners.count = kept;
    lane_leave(player, lane_id);
}

static void end_turn(struct player *player, uint32_t lane_id)
{
    struct lane_state *lane = &player->lanes[lane_id];
    lane->turn_pending = false;
    if (lane->runners.count == 0 || lane->queue.entries.count == 0) {
        return;
    }
    // A thread that is throttled or paused can't give way until it runs again.
    int64_t able = machine_resumes(player->machine, player->now);
    if (player->lanes[LANE_PAUSE].taken > 0) {
        able = player->now + lane->lane.turn;
    }
    if (able > player->now || turn_end(player, lane) > player->now) {
        plan_turn(player, lane_id, able);
        return;
    }
    uint32_t id = lane->runners.items[0];
    task_at(player, id)->work = machine_withdraw(player->machine, player->now, id);
    stop_running(player, id);
    lane_enter(player, lane_id, id, false);
}

static void run(struct player *player, uint32_t id, const struct step *step)
{
    struct task *task = task_at(player, id);
    task->work = (int64_t)((double)step->length * player->lanes[step->lane].work_scale);
    task->request_work = player->lanes[step->lane].lane.serves ? task->work : 0;
    player->request_work_left += task->request_work;
    player->total_work += (double)task->work;
    if (task->lane == step->lane) {
        machine_submit(player->machine, player->now, id, task->work, true,
                       player->lanes[step->lane].lane.pausable);
    } else {
        stop_running(player, id);
        lane_enter(player, step->lane, id, false);
    }
}

static void finish(struct player *player, uint32_t id)
{
    stop_running(player, id);
    struct task *task = task_at(player, id);
    task->finished = true;
    if (task->parent == NO_ID) {
        note_start(player, task->job);
        player->outcomes[task->job].finished = player->now;
        release_followers(player, task->job, RELEASE_AFTER_FINISH);
    } else {
        struct task *parent = task_at(player, task->parent);
        if (--parent->children == 0 && parent->joining) {
            parent->joining = false;
            ARRAY_PUSH(player->ready, task->parent);
        }
        task_recycle(player, task->parent);
    }
    task_recycle(player, id);
}

static void spawn(struct player *player, uint32_t id, const struct step *step)
{
    task_at(player, id)->children++;
    run(player, task_new(player, NO_ID, id), step);
}

// A collection is split anew among the new threads, by Amdahl's law: what made its longest part
// longer than the others can't be shared. One that left threads idle still does.
static void spawn_collection(struct player *player, uint32_t id)
{
    const struct lane_sizes *sizes = player->sizes;
    struct collection whole = player->collection;
    player->collection = (struct collection){0};
    int most = sizes->places[SIZING_COLLECTOR];
    int threads = MINIMUM(most, MAXIMUM(whole.parts, whole.parts * most / sizes->collectors_today));
    int64_t serial = whole.parts > 1
                         ? (whole.parts * whole.longest - whole.work) / (whole.parts - 1)
                         : whole.work;
    for (int thread = 0; thread < threads; thread++) {
        int64_t work = (whole.work - serial) / threads + (thread == 0 ? serial : 0);
        if (work > 0) {
            spawn(player, id, &(struct step){work, LANE_COLLECTOR, STEP_SPAWN});
        }
    }
}

// Takes one step. Returns whether the task can take the next at once.
static bool take_step(struct player *player, uint32_t id, const struct step *step)
{
    struct task *task = task_at(player, id);
    switch (step->kind) {
    case STEP_RUN:
        run(player, id, step);
        return false;
    case STEP_WAIT:
        task->resuming = step->length > 0;
        stop_running(player, id);
        heap_push(&player->timers, player->now + step->length, TIMER(TIMER_TASK, id));
        return false;
    case STEP_SPAWN:
        if (step->lane == LANE_COLLECTOR && player->sizes->places[SIZING_COLLECTOR] > 0) {
            player->collection.parts++;
            player->collection.work += step->length;
            player->collection.longest = MAXIMUM(player->collection.longest, step->length);
        } else {
            spawn(player, id, step);
        }
        return true;
    case STEP_JOIN:
        if (player->collection.parts > 0) {
            spawn_collection(player, id);
            task = task_at(player, id);
        }
        task->joining = task->children > 0;
        if (task->joining) {
            stop_running(player, id);
        }
        return task->children == 0;
    case STEP_ACQUIRE:
        if (lane_has_room(&player->lanes[step->lane])) {
            lane_count(player, &player->lanes[step->lane], +1);
            return true;
        }
        stop_running(player, id);
        lane_enter(player, step->lane, id, true);
        return false;
    case STEP_RELEASE:
        lane_leave(player, step->lane);
        return true;
    }
    return true;
}

static void proceed(struct player *player, uint32_t id)
{
    while (task_at(player, id)->step != task_at(player, id)->last) {
        if (!take_step(player, id, task_at(player, id)->step++)) {
            return;
        }
    }
    finish(player, id);
}

static void release(struct player *player, uint32_t job_id)
{
    const struct job *job = &player->workload->jobs.items[job_id];
    uint32_t id = task_new(player, job_id, NO_ID);
    task_at(player, id)->step = player->workload->program->steps.items + job->first_step;
    task_at(player, id)->last = task_at(player, id)->step + job->step_count;
    player->outcomes[job_id] = (struct outcome){.released = player->now, .started = INT64_MIN};
    proceed(player, id);
}

static void fire_timer(struct player *player)
{
    uint32_t timer = heap_remove(&player->timers, 0);
    uint32_t index = timer & (TIMER(1, 0) - 1);
    if (timer >> TIMER_SHIFT == TIMER_TASK) {
        proceed(player, index);
    } else if (timer >> TIMER_SHIFT == TIMER_JOB) {
        release(player, index);
    } else {
        end_turn(player, index);
    }
}

static void play(struct player *player, const struct progress *progress)
{
    const job_list *jobs = &player->workload->jobs;
    for (uint32_t next = 0; !progress_is_cancelled(progress);) {
        while (next < jobs->count && jobs->items[next].release != RELEASE_AT_TIME) {
            next++;
        }
        int64_t arrival = next < jobs->count ? jobs->items[next].arrival : INT64_MAX;
        int64_t timer = heap_least(&player->timers);
        int64_t event = machine_next(player->machine);
        player->now = MINIMUM(event, MINIMUM(arrival, timer));
        if (player->now == INT64_MAX) {
            return;
        }
        if (player->now == event) {
            uint32_t done = machine_advance(player->machine, player->now);
            if (done != NO_ID) {
                player->request_work_left -= task_at(player, done)->request_work;
                proceed(player, done);
            }
        } else if (player->now == timer) {
            fire_timer(player);
        } else {
            release(player, next++);
            player->backlog = player->request_work_left;
        }
        for (size_t index = 0; index < player->ready.count; index++) {
            proceed(player, player->ready.items[index]);
        }
        player->ready.count = 0;
        machine_settle(player->machine, player->now);
    }
    memset(player->outcomes, 0, jobs->count * sizeof *player->outcomes);
}

static bool lane_collects(const struct lane *lane)
{
    return lane->sizing == SIZING_COLLECTOR || lane->sizing == SIZING_MARKING;
}

// Background threads' lanes don't count: a thread that is always busy has no backlog to grow.
static double measure_load(const struct player *player, const struct limit *limit)
{
    double length = (double)MAXIMUM(player->workload->length, 1);
    double cores = limit->cpus;
    if (limit->quota > 0) {
        cores = MINIMUM(cores, quota_in_cores(limit->quota));
    }
    double load = player->total_work / (cores * length);
    // A backlog that is still huge as the recording ends was growing, even if the start was calm.
    double backlog = (double)player->backlog / cores;
    if (backlog > MAXIMUM(length / 5, 5.0 * SECOND)) {
        load = MAXIMUM(load, 1 + backlog / length);
    }
    for (size_t id = 0; id < player->workload->program->lanes.count; id++) {
        const struct lane_state *lane = &player->lanes[id];
        bool counts = id < LANE_COUNT ? !lane_collects(&lane->lane) : lane->lane.serves;
        if (lane->lane.places > 0 && counts) {
            load = MAXIMUM(load, lane->taken_time / (lane->lane.places * length));
        }
    }
    return load;
}

struct replay replay_run(const struct workload *workload, const struct replay_settings *settings)
{
    size_t lane_total = workload->program->lanes.count;
    struct player player = {
        .workload = workload,
        .sizes = &settings->sizes,
        .machine = machine_new(&settings->limit),
        .free_tasks = NO_ID,
        .lanes = NEW(struct lane_state, lane_total),
        .followers = followers_link(&workload->jobs),
        .outcomes = NEW(struct outcome, workload->jobs.count),
    };
    for (size_t id = 0; id < lane_total; id++) {
        struct lane lane = workload->program->lanes.items[id];
        int places = settings->sizes.places[lane.sizing];
        lane.places = places > 0 ? places : lane.places;
        double growth = lane_collects(&lane) ? settings->sizes.collector_growth : 0;
        player.lanes[id] =
            (struct lane_state){.lane = lane, .work_scale = settings->work_scale * (1 + growth)};
    }

    play(&player, settings->progress);
    struct replay replay = {
        .outcomes = player.outcomes,
        .throttling = machine_throttling(player.machine),
        .load = measure_load(&player, &settings->limit),
    };

    for (size_t id = 0; id < lane_total; id++) {
        ARRAY_FREE(player.lanes[id].runners);
        ARRAY_FREE(player.lanes[id].queue.entries);
    }
    free(player.lanes);
    followers_free(&player.followers);
    ARRAY_FREE(player.tasks);
    ARRAY_FREE(player.ready);
    ARRAY_FREE(player.timers.entries);
    machine_free(player.machine);
    return replay;
}
