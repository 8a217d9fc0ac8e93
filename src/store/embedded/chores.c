#include "store/embedded/chores.h"

#define AT_PLACE " WHERE strand = ?1 AND level = ?2 AND hour = ?3"
#define MEMORY (300 * SECOND)
#define RETRY (60 * SECOND)

// With 32 uploads waiting, a second of quiet is enough again. With 1,024 none is needed.
#define REQUEST                                                                                    \
    "UPDATE chores SET pending = pending + 1, due = CASE WHEN pending >= 1024 AND level = 0"       \
    " THEN min(due, ?4) ELSE ?4 + (?5 << iif(pending >= 32, 0, min(passes, 7))) END" AT_PLACE

bool chore_request(struct catalog *catalog, struct place place, int64_t now)
{
    // A bucket that is still filling gets no rollup, as the next upload would undo it.
    if (place.level > 0 && level_bucket(place.level, now / HOUR) == place.hour) {
        now = (place.hour + level_hours(place.level)) * HOUR;
    }
    int64_t pending = FETCH(catalog, "SELECT pending FROM chores" AT_PLACE, place.strand,
                            place.level, place.hour);
    if (EXECUTE(catalog, REQUEST, place.strand, place.level, place.hour, now, SECOND) == 0) {
        EXECUTE(catalog, "INSERT INTO chores VALUES (?, ?, ?, 1, 0, ?)", place.strand, place.level,
                place.hour, now + SECOND);
    }
    return pending > 0;
}

bool chore_find(struct catalog *catalog, int64_t horizon, struct chore *chore)
{
    for (int level = 0; level <= TOP_LEVEL; level++) {
        sqlite3_stmt *row = QUERY(catalog,
                                  "SELECT strand, hour, pending, due FROM chores WHERE"
                                  " (pending > 0) = 1 AND level = ? AND due <= ? ORDER BY due",
                                  level, horizon);
        if (catalog_next(catalog, row)) {
            *chore = (struct chore){{row_number(row, 0), level, row_number(row, 1)},
                                    row_number(row, 2),
                                    row_number(row, 3)};
            sqlite3_reset(row);
            return true;
        }
    }
    return false;
}

bool chore_is_blocked(struct catalog *catalog, struct place place)
{
    bool is_blocked = false;
    for (int level = 0; !is_blocked && level < place.level; level++) {
        is_blocked = FETCH(catalog,
                           "SELECT 1 FROM chores WHERE strand = ? AND level = ? AND hour >= ?"
                           " AND hour < ? AND pending > 0",
                           place.strand, level, place.hour, place.hour + level_hours(place.level));
    }
    return is_blocked;
}

// Returns whether it is no longer pending.
static bool chore_settle(struct catalog *catalog, const struct chore *chore, int64_t now,
                         int passes)
{
    struct place place = chore->place;
    EXECUTE(catalog,
            "UPDATE chores SET pending = pending - ?4, passes = passes + ?5,"
            " due = iif(pending = ?4, ?6, max(due, ?7))" AT_PLACE,
            place.strand, place.level, place.hour, chore->pending, passes, now + MEMORY,
            now + SECOND);
    return FETCH(catalog, "SELECT pending = 0 FROM chores" AT_PLACE, place.strand, place.level,
                 place.hour);
}

void chore_finish(struct catalog *catalog, const struct chore *chore, int64_t now)
{
    struct place place = chore->place;
    if (chore_settle(catalog, chore, now, 1) && place.level < TOP_LEVEL) {
        place.level++;
        place.hour = level_bucket(place.level, place.hour);
        chore_request(catalog, place, now);
    }
}

void chore_cancel(struct catalog *catalog, const struct chore *chore, int64_t now)
{
    chore_settle(catalog, chore, now, 0);
}

void chore_postpone(struct catalog *catalog, const struct chore *chore, int64_t now)
{
    EXECUTE(catalog, "UPDATE chores SET due = ?4" AT_PLACE, chore->place.strand, chore->place.level,
            chore->place.hour, now + RETRY);
}

int64_t chores_count_waiting(struct catalog *catalog, int64_t now)
{
    int64_t count = 0;
    for (int level = 0; level <= TOP_LEVEL; level++) {
        count += FETCH(catalog,
                       "SELECT count(*) FROM chores WHERE (pending > 0) = 1 AND level = ?1"
                       " AND (level = 0 OR hour != ?2)",
                       level, level_bucket(level, now / HOUR));
    }
    return count;
}

#define STALE " FROM chores WHERE (pending > 0) = 0 AND level IN (0, 1, 2, 3, 4, 5, 6) AND due <= ?"

bool chores_have_stale(struct catalog *catalog, int64_t horizon)
{
    return FETCH(catalog, "SELECT 1" STALE, horizon);
}

void chores_forget_stale(struct catalog *catalog, int64_t horizon)
{
    EXECUTE(catalog, "DELETE" STALE, horizon);
}
