#include "options/flags.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

// What getopt_long() returns, given the leading "-:" below.
#define CODE_OPERAND 1
#define CODE_NO_VALUE ':'
#define CODE_UNKNOWN '?'
#define CODE_FIRST_LONG 256

// A flag, with its group's target and the code that getopt_long() knows it by.
struct entry {
    const struct flag *flag;
    void *target;
    int code;
};
typedef ARRAY(struct entry) entry_list;

static entry_list entries_list(const flag_group_list *groups)
{
    entry_list entries = {0};
    ARRAY_EACH (group, *groups) {
        for (size_t index = 0; index < group->count; index++) {
            const struct flag *flag = &group->flags[index];
            int code = flag->letter != 0 ? flag->letter : CODE_FIRST_LONG + (int)entries.count;
            ARRAY_PUSH(entries, (struct entry){flag, group->target, code});
        }
    }
    return entries;
}

// Its flag is NULL if there is none.
static struct entry entry_find(const entry_list *entries, int code)
{
    ARRAY_EACH (entry, *entries) {
        if (entry->code == code) {
            return *entry;
        }
    }
    return (struct entry){0};
}

static bool flag_refuse_value(const struct flag *flag, const char *value, struct error *error)
{
    char remedy[sizeof error->remedy];
    snprintf(remedy, sizeof remedy, "Give %s.", flag->wants);
    if (value == NULL) {
        return error_set(error, remedy, "--%s needs a value", flag->name);
    }
    return error_set(error, remedy, "--%s can't be '%s'", flag->name, value);
}

// `flag` is NULL unless a known flag was given a value that it doesn't take.
static bool flag_refuse(const struct flag *flag, char **words, struct error *error)
{
    char remedy[sizeof error->remedy];
    snprintf(remedy, sizeof remedy, "Run 'corecast help %s' for the list of flags.", words[0]);
    if (flag != NULL) {
        return error_set(error, remedy, "--%s takes no value", flag->name);
    }
    if (optopt != 0) {
        return error_set(error, remedy, "there is no flag '-%c'", optopt);
    }
    return error_set(error, remedy, "there is no flag '%s'", words[optind - 1]);
}

// getopt takes any start of a name. A script that relied on one would break with the next new flag.
static bool flag_check_spelling(const struct flag *flag, const char *word, struct error *error)
{
    int size = (int)strcspn(word, "=");
    if (strncmp(word, "--", 2) != 0 || (size_t)size == 2 + strlen(flag->name)) {
        return true;
    }
    char remedy[sizeof error->remedy];
    snprintf(remedy, sizeof remedy, "Write it out, as --%s.", flag->name);
    return error_set(error, remedy, "there is no flag '%.*s'", size, word);
}

static bool flag_read(const struct flag *flag, const char *value, void *target, struct error *error)
{
    return flag->read(target, value) || flag_refuse_value(flag, value, error);
}

bool flags_parse(const flag_group_list *groups, int count, char **words, word_list *operands,
                 struct error *error)
{
    entry_list entries = entries_list(groups);
    struct option *options = NEW(struct option, entries.count + 1);
    char *letters = NEW(char, 2 * entries.count + 3);
    // "-" hands over operands where they stand, even under POSIXLY_CORRECT. ":" silences getopt.
    char *end = stpcpy(letters, "-:");
    for (size_t index = 0; index < entries.count; index++) {
        const struct flag *flag = entries.items[index].flag;
        int has_value = flag->wants != NULL ? required_argument : no_argument;
        options[index] = (struct option){flag->name, has_value, NULL, entries.items[index].code};
        if (flag->letter != 0) {
            end += sprintf(end, "%c%s", flag->letter, flag->wants != NULL ? ":" : "");
        }
    }

    optind = 0; // starts afresh
    bool good = true;
    int code = 0;
    for (int place = 1; good && (code = getopt_long(count, words, letters, options, NULL)) != -1;
         place = optind) {
        bool is_fault = code == CODE_UNKNOWN || code == CODE_NO_VALUE;
        struct entry entry = entry_find(&entries, is_fault ? optopt : code);
        if (code == CODE_OPERAND) {
            ARRAY_PUSH(*operands, optarg);
        } else if (code == CODE_UNKNOWN || entry.flag == NULL) {
            good = flag_refuse(entry.flag, words, error);
        } else if (code == CODE_NO_VALUE) {
            good = flag_refuse_value(entry.flag, NULL, error);
        } else {
            good = flag_check_spelling(entry.flag, words[place], error) &&
                   flag_read(entry.flag, optarg, entry.target, error);
        }
    }
    for (int index = optind; good && index < count; index++) {
        ARRAY_PUSH(*operands, words[index]); // those after "--"
    }
    free(letters);
    free(options);
    ARRAY_FREE(entries);
    return good;
}

bool flags_apply(const struct flag *flags, size_t flag_count, const char *name, const char *value,
                 void *target, struct error *error)
{
    for (const struct flag *flag = flags; flag < flags + flag_count; flag++) {
        if (strcmp(flag->name, name) != 0) {
            continue;
        }
        if (flag->wants != NULL) {
            return flag_read(flag, value, target, error);
        }
        bool is_on = value[0] == '\0' || strcmp(value, "true") == 0 || strcmp(value, "1") == 0;
        return is_on ? flag->read(target, NULL)
                     : error_set(error, "Give it true, or leave it out.", "%s can't be '%s'", name,
                                 value);
    }
    return error_set(error, "/api/v1/openapi.json lists the parameters.",
                     "there is no parameter '%s'", name);
}
