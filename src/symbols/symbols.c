#include "symbols/symbols.h"

#include "host/file.h"
#include "symbols/unwind.h"

struct symbols {
    struct sites sites;
    char *debug_directory;

    // For each frame of the sites' own dictionary, its id in the caller's plus one, or 0.
    ARRAY(uint32_t) translations;
    const struct dictionary *dictionary;

    site_list stack; // both only for the sample at hand
    ARRAY(uint32_t) frames;
};

struct symbols *symbols_new(const struct symbols_options *options)
{
    struct symbols *symbols = NEW(struct symbols, 1);
    struct symbols_options own = *options;
    if (options->debug_directory != NULL) {
        symbols->debug_directory = memory_format("%s", options->debug_directory);
        own.debug_directory = symbols->debug_directory;
    }
    sites_init(&symbols->sites, &own);
    return symbols;
}

void symbols_free(struct symbols *symbols)
{
    if (symbols == NULL) {
        return;
    }
    sites_free(&symbols->sites);
    ARRAY_FREE(symbols->translations);
    ARRAY_FREE(symbols->stack);
    ARRAY_FREE(symbols->frames);
    free(symbols->debug_directory);
    free(symbols);
}

static void trim(struct symbols *symbols)
{
    if (sites_trim(&symbols->sites)) {
        symbols_forget_dictionary(symbols);
    }
}

void symbols_map(struct symbols *symbols, int32_t pid, const struct mapping *mapping)
{
    struct processes *processes = &symbols->sites.processes;
    process_map(processes, processes_get(processes, pid), mapping);
    trim(symbols);
}

void symbols_fork(struct symbols *symbols, int32_t parent_pid, int32_t child_pid)
{
    processes_fork(&symbols->sites.processes, parent_pid, child_pid);
    trim(symbols);
}

void symbols_exec(struct symbols *symbols, int32_t pid)
{
    processes_remove(&symbols->sites.processes, pid);
    processes_get(&symbols->sites.processes, pid)->is_complete = true;
}

void symbols_exit(struct symbols *symbols, int32_t pid)
{
    processes_remove(&symbols->sites.processes, pid);
}

static uint32_t translate_frame(struct symbols *symbols, uint32_t id, struct dictionary *dictionary)
{
    while (symbols->translations.count <= id) {
        ARRAY_PUSH(symbols->translations, 0);
    }
    if (symbols->translations.items[id] == 0) {
        const struct dictionary *names = &symbols->sites.names;
        struct frame frame = *dictionary_frame(names, id);
        frame.function = dictionary_add_text(dictionary, dictionary_string(names, frame.function));
        frame.file = dictionary_add_text(dictionary, dictionary_string(names, frame.file));
        frame.module = dictionary_add_text(dictionary, dictionary_string(names, frame.module));
        symbols->translations.items[id] = dictionary_add_frame(dictionary, &frame) + 1;
    }
    return symbols->translations.items[id] - 1;
}

static void count_fault(struct sites *sites, enum fault fault, const struct site *site)
{
    if (fault != FAULT_NONE) {
        account_add(&sites->account, fault,
                    file_base_name(dictionary_string(&sites->names, site->module)));
    }
}

uint32_t symbols_resolve(struct symbols *symbols, const struct raw_sample *sample,
                         struct dictionary *dictionary)
{
    struct sites *sites = &symbols->sites;
    trim(symbols);
    if (symbols->dictionary != dictionary) {
        symbols_forget_dictionary(symbols);
        symbols->dictionary = dictionary;
    }

    symbols->stack.count = 0;
    for (size_t index = 0; index < sample->kernel_depth; index++) {
        ARRAY_PUSH(symbols->stack, sites_find_kernel(sites, sample->kernel[index] - (index > 0)));
    }
    if (sample->registers != NULL || sample->user_depth > 0) {
        struct process *process = processes_get(&sites->processes, sample->pid);
        struct site culprit = {0};
        count_fault(sites, unwind(sites, process, sample, &symbols->stack, &culprit), &culprit);
        sites->account.stacks++;
    }

    symbols->frames.count = 0;
    ARRAY_EACH (site, symbols->stack) {
        count_fault(sites, site->fault, site);
        for (size_t index = 0; index < site->frame_count; index++) {
            uint32_t frame = sites->frames.items[site->first_frame + index];
            ARRAY_PUSH(symbols->frames, translate_frame(symbols, frame, dictionary));
        }
    }
    sites->account.frames += symbols->frames.count;
    return dictionary_add_stack(dictionary, symbols->frames.items, symbols->frames.count);
}

void symbols_forget_dictionary(struct symbols *symbols)
{
    symbols->translations.count = 0;
}

void symbols_explain(const struct symbols *symbols, note_list *notes)
{
    account_explain(&symbols->sites.account, notes);
}
