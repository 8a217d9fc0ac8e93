#include "agent/discovery/names.h"

#include "base/memory.h"

#define DIGITS "0123456789"
#define HEX_DIGITS "0123456789abcdef"

// Kubernetes leaves vowels out of what it makes up, so that no word is mistaken for it.
#define RANDOM_LETTERS "bcdfghjklmnpqrstvwxz2456789"
#define RANDOM_SIZE 5
// A ReplicaSet's hash is a 32-bit number, with one of these for each decimal digit.
#define HASH_LETTERS "456789bcdf"
#define SHORTEST_HASH 6
#define LONGEST_HASH 10
#define MINUTES_SIZE 8 // since the epoch, in the name of a CronJob's Job
#define LONGEST_POD_PREFIX 58
#define SHORT_DIGEST 12

static bool is_made_of(struct text text, const char *letters)
{
    for (size_t index = 0; index < text.size; index++) {
        if (strchr(letters, text.start[index]) == NULL) {
            return false;
        }
    }
    return true;
}

// Takes off a dash and what follows it, if that is of these letters and this long.
static bool suffix_drop(struct text *name, const char *letters, size_t least, size_t most)
{
    size_t dash = text_find_last(*name, "-");
    if (dash == 0 || dash == name->size) {
        return false;
    }
    struct text suffix = text_after(*name, dash + 1);
    if (suffix.size < least || suffix.size > most || !is_made_of(suffix, letters)) {
        return false;
    }
    name->size = dash;
    return true;
}

struct text name_of_workload(struct text pod, const char *host)
{
    size_t host_size = strlen(host);
    if (pod.size > host_size + 1 && text_ends_with(pod, host) &&
        pod.start[pod.size - host_size - 1] == '-') {
        return text_first(pod, pod.size - host_size - 1);
    }
    if (suffix_drop(&pod, RANDOM_LETTERS, RANDOM_SIZE, RANDOM_SIZE)) {
        if (!suffix_drop(&pod, HASH_LETTERS, SHORTEST_HASH, LONGEST_HASH)) {
            suffix_drop(&pod, DIGITS, MINUTES_SIZE, MINUTES_SIZE);
        }
        return pod;
    }
    // A long name is cut, wherever that falls, before the random letters are added.
    if (pod.size == LONGEST_POD_PREFIX + RANDOM_SIZE &&
        is_made_of(text_after(pod, LONGEST_POD_PREFIX), RANDOM_LETTERS)) {
        pod.size = LONGEST_POD_PREFIX;
        suffix_drop(&pod, HASH_LETTERS, 1, LONGEST_HASH);
        return pod;
    }
    suffix_drop(&pod, DIGITS, 1, RANDOM_SIZE);
    return pod;
}

struct text name_of_unit(struct text unit)
{
    bool is_scope = text_ends_with(unit, ".scope");
    size_t dot = text_find_last(unit, ".");
    unit.size = dot > 0 ? dot : unit.size;
    size_t at = text_find(unit, "@");
    unit.size = at > 0 ? at : unit.size;
    // A scope is numbered, and so is a unit that systemd-run wasn't given a name for.
    if (text_starts_with(unit, "run-") && unit.size > strlen("run-r") &&
        is_made_of(text_after(unit, strlen("run-r")), HEX_DIGITS "-i")) {
        return text_of("run");
    }
    if (is_scope) {
        suffix_drop(&unit, "c" DIGITS, 1, SIZE_MAX);
    }
    return unit;
}

struct text name_of_image_version(struct text image)
{
    struct text name = text_first(image, text_find(image, "@"));
    struct text digest = image;
    // A colon before the last slash is that of a registry's port.
    while (text_take_through(&name, "/")) {
    }
    if (!text_starts_with(name, "sha256:") && text_take_through(&name, ":")) {
        return name;
    }
    bool has_digest = text_take_through(&digest, "sha256:");
    return text_first(digest, has_digest ? MINIMUM(digest.size, SHORT_DIGEST) : 0);
}
