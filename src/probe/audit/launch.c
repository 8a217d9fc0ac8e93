#include "probe/audit/launch.h"

#include <errno.h>

#include "host/file.h"
#include "host/pseudo_file.h"

typedef ARRAY(const char *) string_list;

// They point into the text, which has a NUL after it.
static string_list split_at_nuls(struct text text)
{
    string_list strings = {0};
    for (size_t offset = 0; offset < text.size; offset += strlen(text.start + offset) + 1) {
        ARRAY_PUSH(strings, text.start + offset);
    }
    return strings;
}

// The path of a mapped file with this name, or NULL. The command's own path may be relative to a
// folder that the process has left.
static char *find_mapped(struct subject *subject, const char *name)
{
    char *ending = memory_format("/%s\n", name);
    struct text maps = subject_read(subject, "maps");
    size_t end = text_find(maps, ending);
    free(ending);
    if (end == maps.size) {
        return NULL;
    }
    const char *line = memrchr(maps.start, '\n', end);
    const char *path = strchr(line == NULL ? maps.start : line, '/');
    return memory_format("%.*s/%s", (int)(maps.start + end - path), path, name);
}

// It lies beside the application, which is `dotnet`'s first .dll or else the program itself.
static char *find_runtimeconfig(struct subject *subject, const string_list *words)
{
    char *application = subject_read_link(subject, "exe");
    bool is_hosted = application != NULL && strcmp(file_base_name(application), "dotnet") == 0;
    for (size_t index = 1; is_hosted && index < words->count; index++) {
        const char *word = words->items[index];
        if (strcmp(words->items[index - 1], "--runtimeconfig") == 0) {
            free(application);
            char *folder = word[0] == '/' ? NULL : subject_read_link(subject, "cwd");
            char *path = memory_format("%s/%s", folder == NULL ? "" : folder, word);
            free(folder);
            return path;
        }
        if (text_ends_with(text_of(word), ".dll")) {
            char *name = memory_format("%s", file_base_name(word));
            free(application);
            application = find_mapped(subject, name);
            free(name);
            break;
        }
    }
    if (application == NULL) {
        return NULL;
    }
    struct text stem = text_of(application);
    stem.size -= text_ends_with(stem, ".dll") ? strlen(".dll") : 0;
    char *path = memory_format("%.*s.runtimeconfig.json", (int)stem.size, stem.start);
    free(application);
    return path;
}

// The reader's messages may quote any part of the file, so they aren't passed on.
static void read_runtimeconfig(struct subject *subject, const string_list *words,
                               struct live_process *process)
{
    char *path = find_runtimeconfig(subject, words);
    struct text content = path == NULL ? text_of("") : subject_read_own(subject, path);
    setting_list settings = {0};
    note_list warnings = {0};
    struct error error;
    if (text_contains(content, "runtimeOptions") &&
        settings_read(&settings, content, "runtimeconfig.json", &warnings, &error)) {
        ARRAY_EACH (setting, settings) {
            ARRAY_PUSH(process->settings, *setting);
        }
        settings.count = 0;
    } else {
        notes_add(&process->notes, "Its runtimeconfig.json could not be read, so only the "
                                   "settings in its environment are known.");
    }
    settings_free(&settings);
    notes_free(&warnings);
    free(path);
}

// GODEBUG holds all manner of switches, and only these bear on threads.
static void trim_godebug(struct setting *setting)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    const char *separator = "";
    for (struct text rest = text_of(setting->value); rest.size > 0;) {
        struct text pair = pseudo_file_take(&rest, ",");
        if (text_starts_with(pair, "containermaxprocs=") ||
            text_starts_with(pair, "updatemaxprocs=")) {
            fprintf(out, "%s%.*s", separator, (int)pair.size, pair.start);
            separator = ",";
        }
    }
    free(setting->value);
    setting->value = memory_stream_close(&stream);
}

static void keep_own_settings(struct live_process *process)
{
    setting_list own = {0};
    setting_list others = {0};
    ARRAY_EACH (setting, process->settings) {
        bool matters =
            setting->form != SETTING_TARGET && setting_runtime(setting) == process->given.kind;
        if (strcasecmp(setting->name, "GODEBUG") == 0) {
            trim_godebug(setting);
            matters = matters && setting->value[0] != '\0';
        }
        setting_list *list = matters ? &own : &others;
        ARRAY_PUSH(*list, *setting);
    }
    settings_free(&others);
    ARRAY_FREE(process->settings);
    process->settings = own;
}

bool launch_read(struct subject *subject, struct live_process *process)
{
    struct text environment = subject_read(subject, "environ");
    if (environment.size == 0 && errno != 0) {
        return false;
    }
    string_list variables = split_at_nuls(environment);
    ARRAY_EACH (variable, variables) {
        settings_add_variable(&process->settings, text_of(*variable));
    }
    ARRAY_FREE(variables);

    enum runtime_kind kind = process->given.kind;
    if (kind == RUNTIME_DOTNET || kind == RUNTIME_JVM || kind == RUNTIME_NODE) {
        string_list words = split_at_nuls(subject_read(subject, "cmdline"));
        if (kind == RUNTIME_DOTNET) {
            read_runtimeconfig(subject, &words, process);
        } else if (words.count > 0) {
            // The program may have any name, as under `exec -a` or a launcher of its own.
            words.items[0] = kind == RUNTIME_JVM ? "java" : "node";
            settings_add_command(&process->settings, words.items, words.count);
        }
        ARRAY_FREE(words);
    }
    keep_own_settings(process);
    return true;
}
