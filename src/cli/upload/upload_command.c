// corecast upload: sends files to a server, and says where they can be found.
#include <signal.h>

#include "base/calendar.h"
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/operands.h"
#include "cli/common/progress_bar.h"
#include "cli/upload/upload_file.h"
#include "report/document.h"
#include "report/text/escape.h"
#include "report/text/figures.h"
#include "server/ingest/upload.h"

#define TIMEOUT (600 * SECOND)
#define DEFAULT_PATIENCE (60 * SECOND)

static const char help[] =
    "Send profiles, recordings and spans to a server.\n"
    "\n"
    "Usage: corecast upload FILE... --server URL --service NAME [FLAG...]\n"
    "\n"
    "A file is any that corecast reads, or - for standard input. It keeps its own times, and\n"
    "counts once however often it is sent.\n"
    "\n"
    "  --service NAME           the service that all of them are of\n"
    "  --label NAME=VALUE       such as version, zone or instance; may be repeated\n"
    "  --time T                 when a file without a date began: Unix seconds, RFC 3339 or\n"
    "                           now-1h. By default it ends when the file was last written\n"
    "  --duration LENGTH        how long a profile ran that doesn't say, such as 30s\n"
    "  --retry-for LENGTH       how long to keep trying while the server is busy (60s)\n"
    "  --json                   print one JSON document about what was stored\n"
    "\n" CONNECTION_HELP "\n"
    "Example:\n"
    "  corecast upload shop.corecast --server http://127.0.0.1:4040 --service shop\n";

struct arguments {
    struct connection_arguments connection;
    word_list paths;
    const char *service;
    word_list pairs;
    label_set labels;
    struct dating dating;
    int64_t patience;
    bool json;
    bool help;
};

CONNECTION_READERS(struct arguments, connection)
FLAG_TEXT(read_service, struct arguments, service)
FLAG_SWITCH(read_json, struct arguments, json)
FLAG_SWITCH(read_help, struct arguments, help)

static bool read_label(void *target, const char *value)
{
    ARRAY_PUSH(((struct arguments *)target)->pairs, value);
    return true;
}

static bool read_time(void *target, const char *value)
{
    struct dating *dating = &((struct arguments *)target)->dating;
    dating->has_start = true;
    return calendar_parse_moment(value, calendar_now(), &dating->interval.start) &&
           dating->interval.start >= 0;
}

static bool read_duration(void *target, const char *value)
{
    int64_t *length = &((struct arguments *)target)->dating.length;
    return units_parse_duration(value, SECOND, length) && *length > 0;
}

static bool read_patience(void *target, const char *value)
{
    int64_t *patience = &((struct arguments *)target)->patience;
    return units_parse_duration(value, SECOND, patience) && *patience <= INT64_MAX / 4;
}

static const struct flag flags[] = {
    CONNECTION_FLAGS,
    {"service", 0, "the service's name", read_service},
    {"label", 0, "NAME=VALUE", read_label},
    {"time", 0, "Unix seconds, an RFC 3339 time, or a time such as now-1h", read_time},
    {"duration", 0, "a length, such as 30s", read_duration},
    {"retry-for", 0, "a length, such as 5m, or 0", read_patience},
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static bool check_call(const char *command, struct arguments *arguments, struct error *error)
{
    if (!operands_check(command, &arguments->paths, error)) {
        return false;
    }
    if (arguments->connection.server == NULL) {
        return error_set(error, "Give --server URL, such as http://127.0.0.1:4040.",
                         "there is no server to send to");
    }
    if (arguments->service == NULL) {
        return error_set(error, "Give --service NAME.", "the files' service has no name");
    }
    ARRAY_EACH (pair, arguments->pairs) {
        if (!upload_put_label(&arguments->labels, *pair, error)) {
            return false;
        }
    }
    return true;
}

// In Unix seconds.
static struct interval find_range(const json_t *uploads)
{
    struct interval range = {0};
    for (size_t index = 0; index < json_array_size(uploads); index++) {
        const json_t *upload = json_array_get(uploads, index);
        int64_t from = json_integer_value(json_object_get(upload, "from"));
        range.start = index == 0 ? from : MINIMUM(range.start, from);
        range.end = MAXIMUM(range.end, json_integer_value(json_object_get(upload, "to")));
    }
    range.start = CLAMP(range.start, 0, INT64_MAX / SECOND);
    range.end = MINIMUM(range.end, INT64_MAX / SECOND);
    return range;
}

// Spans have no kind, so the selector leaves that out. Release it with free().
static char *format_selector(const struct arguments *arguments)
{
    struct error unused; // the server has taken the same labels
    label_set labels = labels_copy(&arguments->labels);
    labels_put(&labels, text_of(LABEL_SERVICE), text_of(arguments->service), &unused);
    char *selector = labels_format(&labels);
    labels_free(&labels);
    return selector;
}

static void print_document(const struct upload_sender *sender, const char *selector)
{
    struct interval range = find_range(sender->uploads);
    json_t *document = document_new(&sender->warnings);
    document_set(document, "select", document_text(selector));
    document_set(document, "from", json_integer(range.start));
    document_set(document, "to", json_integer(range.end));
    document_set(document, "stored", json_integer((json_int_t)sender->stored));
    document_set(document, "repeats", json_integer((json_int_t)sender->repeats));
    document_set(document, "uploads", json_incref(sender->uploads));
    document_write(stdout, document);
}

static void print_for_shell(const char *word)
{
    char *visible = escape_controls(word);
    putchar('\'');
    for (const char *character = visible; *character != '\0'; character++) {
        fputs(*character == '\'' ? "'\\''" : (char[]){*character, '\0'}, stdout);
    }
    putchar('\'');
    free(visible);
}

static void print_summary(const struct upload_sender *sender, size_t files, const char *selector)
{
    printf("Sent %zu file%s.", files, figure_plural((double)files));
    if (sender->repeats > 0) {
        printf(" The server had %s of it already.", sender->stored > 0 ? "some" : "all");
    }
    if (json_array_size(sender->uploads) == 0) {
        puts(" There was nothing to store.");
        return;
    }
    struct interval range = find_range(sender->uploads);
    fputs(" Find it with:\n  --server ", stdout);
    print_for_shell(http_client_name(sender->client));
    fputs(" --select ", stdout);
    print_for_shell(selector);
    printf(" --from %.19sZ --to %.19sZ\n", units_format_time(range.start * SECOND).text,
           units_format_time(range.end * SECOND).text);
}

static bool send_files(struct upload_sender *sender, const struct arguments *arguments,
                       struct error *error)
{
    struct progress_bar bar;
    progress_bar_start(&bar);
    sender->progress = &bar.progress;
    bool success = true;
    for (size_t index = 0; success && index < arguments->paths.count; index++) {
        success = upload_file(sender, arguments->paths.items[index], arguments->dating, error);
    }
    progress_bar_clear(&bar);
    sender->progress = NULL;
    console_warnings(&sender->warnings);
    if (!success && sender->stored > 0) {
        console_note("note", "What came before the failure is stored. Sending it again won't "
                             "count it twice.");
    }
    return success;
}

static bool upload(const struct arguments *arguments, struct error *error)
{
    signal(SIGPIPE, SIG_IGN);
    struct upload_sender sender = {
        .client = connection_open(&arguments->connection, TIMEOUT, error),
        .service = arguments->service,
        .labels = &arguments->labels,
        .patience = arguments->patience,
        .uploads = json_array(),
    };
    bool success = sender.client != NULL && send_files(&sender, arguments, error);
    char *selector = format_selector(arguments);
    if (success && arguments->json) {
        print_document(&sender, selector);
    } else if (success) {
        print_summary(&sender, arguments->paths.count, selector);
    }
    free(selector);
    json_decref(sender.uploads);
    notes_free(&sender.warnings);
    http_client_free(sender.client);
    return success && console_flush(error);
}

static enum status upload_command_run(int count, char **words)
{
    struct error error;
    struct arguments arguments = {.patience = DEFAULT_PATIENCE};
    enum status status = STATUS_SUCCESS;
    if (!flags_parse(flags, COUNT_OF(flags), count, words, &arguments, &arguments.paths, &error) ||
        (!arguments.help && !check_call(words[0], &arguments, &error))) {
        status = STATUS_WRONG_CALL;
    } else if (arguments.help) {
        fputs(help, stdout);
    } else if (!upload(&arguments, &error)) {
        status = STATUS_FAILED;
    }
    if (status != STATUS_SUCCESS) {
        console_error(&error);
    }
    labels_free(&arguments.labels);
    ARRAY_FREE(arguments.pairs);
    ARRAY_FREE(arguments.paths);
    return status;
}

const struct command upload_command = {
    .name = "upload",
    .summary = "Send profiles, recordings and spans to a server",
    .help = help,
    .run = upload_command_run,
};
