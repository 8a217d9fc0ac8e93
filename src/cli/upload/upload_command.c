// corecast upload: sends files to a server, and says where they can be found.
#include <signal.h>

#include "cli/command.h"
#include "cli/common/console.h"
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
    "  --label LABEL=VALUE      such as version, zone or instance; may be repeated\n"
    "  --time TIME              when a file without a date began: Unix seconds, RFC 3339 or\n"
    "                           now-1h. By default it ends when the file was last written\n"
    "  --duration DURATION      how long a profile ran that doesn't say, such as 30s\n"
    "  --retry-for DURATION     how long to try while the server is busy (default: 60s)\n"
    "  --json                   print one JSON document about what was stored\n"
    "\n" CONNECTION_HELP "\n"
    "Example:\n"
    "  corecast upload shop.corecast --server http://127.0.0.1:4040 --service shop\n";

struct arguments {
    const char *service;
    word_list pairs;
    label_set labels;
    struct dating dating;
    int64_t patience;
    const struct command_line *line;
};

FLAG_TEXT(read_service, struct arguments, service)
FLAG_LIST(read_label, struct arguments, pairs)
FLAG_VALUE(read_duration, struct arguments, dating.length, flag_parse_duration, 1, INT64_MAX)
FLAG_VALUE(read_patience, struct arguments, patience, flag_parse_duration, 0, INT64_MAX / 4)

static bool read_time(void *target, const char *value)
{
    struct dating *dating = &((struct arguments *)target)->dating;
    dating->has_start = true;
    return flag_parse_moment(value, &dating->interval.start);
}

static const struct flag flags[] = {
    {"service", 0, "the service's name", read_service},
    {"label", 0, "LABEL=VALUE, such as version=1.2", read_label},
    {"time", 0, WANTS_MOMENT, read_time},
    {"duration", 0, "a duration, such as 30s", read_duration},
    {"retry-for", 0, "a duration, such as 5m, or 0", read_patience},
};

static bool check_call(struct arguments *arguments, struct error *error)
{
    if (!command_line_need_files(arguments->line, error) ||
        !command_line_need_server(arguments->line, error)) {
        return false;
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

static int64_t time_at(const json_t *upload, const char *key)
{
    const char *text = json_string_value(json_object_get(upload, key));
    int64_t time = 0;
    return text != NULL && flag_parse_moment(text, &time) ? time : 0;
}

static struct interval find_range(const json_t *uploads)
{
    struct interval range = {0};
    for (size_t index = 0; index < json_array_size(uploads); index++) {
        const json_t *upload = json_array_get(uploads, index);
        int64_t from = time_at(upload, "from");
        int64_t to = time_at(upload, "to");
        range = (struct interval){index == 0 ? from : MINIMUM(range.start, from),
                                  MAXIMUM(range.end, to)};
    }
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
    document_set(document, "select", json_text(selector));
    document_set(document, "from", document_time(range.start));
    document_set(document, "to", document_time(range.end));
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
    printf(" --from %.19sZ --to %.19sZ\n", units_format_time(range.start).text,
           units_format_time(range.end).text);
}

static bool send_files(struct upload_sender *sender, const struct arguments *arguments,
                       struct error *error)
{
    struct progress_bar bar;
    progress_bar_start(&bar);
    sender->progress = &bar.progress;
    bool success = true;
    for (size_t index = 0; success && index < arguments->line->operands.count; index++) {
        success =
            upload_file(sender, arguments->line->operands.items[index], arguments->dating, error);
    }
    progress_bar_clear(&bar);
    sender->progress = NULL;
    console_warnings(&sender->warnings);
    if (!success && sender->stored > 0) {
        console_note("note:", "What came before the failure is stored. Sending it again won't "
                              "count it twice.");
    }
    return success;
}

static bool upload(const struct arguments *arguments, struct error *error)
{
    signal(SIGPIPE, SIG_IGN);
    struct upload_sender sender = {
        .client = connection_open(&arguments->line->connection, TIMEOUT, error),
        .service = arguments->service,
        .labels = &arguments->labels,
        .patience = arguments->patience,
        .uploads = json_array(),
    };
    bool success = sender.client != NULL && send_files(&sender, arguments, error);
    char *selector = format_selector(arguments);
    if (success && arguments->line->json) {
        print_document(&sender, selector);
    } else if (success) {
        print_summary(&sender, arguments->line->operands.count, selector);
    }
    free(selector);
    json_decref(sender.uploads);
    notes_free(&sender.warnings);
    http_client_free(sender.client);
    return success && console_flush(error);
}

static enum status upload_command_run(struct command_line *line, struct error *error)
{
    struct arguments arguments = {.line = line, .patience = DEFAULT_PATIENCE};
    enum status status = STATUS_WRONG_CALL;
    if (command_line_parse(line, FLAG_GROUP(flags, &arguments), error) &&
        check_call(&arguments, error)) {
        status = status_of(upload(&arguments, error));
    }
    labels_free(&arguments.labels);
    ARRAY_FREE(arguments.pairs);
    return status;
}

const struct command upload_command = {
    .name = "upload",
    .summary = "Send profiles, recordings and spans to a server",
    .help = help,
    .takes = TAKES_JSON | TAKES_SERVER,
    .run = upload_command_run,
};
