// corecast agent: runs the agent until a signal, and shows its log.
#include <limits.h>
#include <malloc.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/interruptions.h"
#include "cli/record/agent_arguments.h"
#include "cli/record/agent_listing.h"
#include "report/text/escape.h"

#define UPLOAD_TIMEOUT (60 * SECOND)
#define LARGE_BLOCK (128 * 1024)

static const char help[] =
    "Profile this host's services all the time, and send that to a server.\n"
    "\n"
    "Usage: corecast agent --server URL [FLAG...]\n"
    "       corecast agent --list [--json] [FLAG...]\n"
    "\n"
    "A service is a systemd unit, a container, a pod's container or any other cgroup.\n"
    "It takes root. 'corecast doctor' shows what this user may record.\n"
    "\n"
    "Server:\n" CONNECTION_HELP
    "  --spool DIR              where pieces wait (default: /var/lib/corecast-agent)\n"
    "  --spool-size SIZE        past this the oldest are dropped (default: 256MiB)\n"
    "\n"
    "Services:\n"
    "  --list                   show what is found, and send nothing\n"
    "  --json                   the same, as one JSON document\n"
    "  --cgroup-root PATH       keep to this cgroup and those below it\n"
    "  --include PATTERN        only services or cgroups so named, such as 'shop*'\n"
    "  --exclude PATTERN        leave these out; both may be repeated\n"
    "  --zone NAME              the label zone\n"
    "  --label LABEL=VALUE      one more label for every service\n"
    "  --host NAME              in labels, in place of this host's own name\n"
    "  --host-root DIR          where a container sees the host's run and var\n"
    "\n"
    "Recording:\n"
    "  -F, --frequency HZ       samples for each second of CPU time (default: 19)\n"
    "  --budget PERCENT         of the host's CPUs, for all it costs (default: 0.5%);\n"
    "                           what sampling leaves over pays for scheduler events\n"
    "  --no-scheduler           never record context switches and wake-ups\n"
    "  --piece DURATION         how much is sent at a time (default: 10s)\n"
    "  --jvm-attach             signal each JVM to have it name its compiled methods\n"
    "  --no-jvm-attach          don't (the default)\n"
    "  --stacks HOW, --no-lines, --debug-dir DIR\n"
    "                           as for 'corecast record'\n"
    "\n"
    "Example:\n"
    "  corecast agent --server http://127.0.0.1:4040 --zone eu-west-1a\n";

static void line_write(const char *line)
{
    char *visible = escape_controls(line);
    fprintf(stderr, "%s %s\n", units_format_time(calendar_now()).text, visible);
    free(visible);
}

// STATE_DIRECTORY is where systemd wants a unit's files. Release it with free().
static char *spool_choose(const char *given)
{
    const char *state = getenv("STATE_DIRECTORY");
    const char *home = getenv("HOME");
    if (given != NULL) {
        return memory_format("%s", given);
    }
    if (state != NULL && state[0] == '/') {
        return memory_format("%.*s/spool", (int)strcspn(state, ":"), state);
    }
    return geteuid() != 0 && home != NULL ? memory_format("%s/.local/state/corecast-agent", home)
                                          : memory_format("/var/lib/corecast-agent");
}

static bool agent_run(const struct agent_arguments *arguments, struct agent_options options,
                      struct error *error)
{
    options.sender.client = connection_open(&arguments->line->connection, UPLOAD_TIMEOUT, error);
    if (options.sender.client == NULL) {
        return false;
    }
    char *spool = spool_choose(options.sender.folder);
    options.sender.folder = spool;
    options.sender.log = line_write;
    interruptions_catch();
    signal(SIGPIPE, SIG_IGN);
    // Left to itself, glibc moves each piece's large arrays onto the heap, which then fragments.
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    struct agent *agent = agent_start(&options, error);
    bool is_started = agent != NULL;
    if (is_started) {
        while (interruptions == 0) {
            agent_step(agent);
        }
        agent_stop(agent);
    }
    free(spool);
    http_client_free(options.sender.client);
    return is_started;
}

static bool host_serve(const struct agent_arguments *arguments, struct error *error)
{
    struct agent_options options = arguments->options;
    struct discovery *discovery = &options.discovery;
    if (discovery->files_root[0] != '\0' && access(discovery->files_root, X_OK) != 0) {
        return error_set(error, "Give --host-root the folder where the host's / is mounted.",
                         "can't enter %s", discovery->files_root);
    }
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    discovery->host = discovery->host != NULL ? discovery->host : host;
    char *top = NULL;
    if (arguments->cgroup_root != NULL) {
        top = discovery_name_top(HOST_ROOT, arguments->cgroup_root, error);
        discovery->top = top;
    }
    bool good = discovery->top != NULL;
    if (good && arguments->list) {
        agent_listing_show(discovery, arguments->line->json);
    } else if (good) {
        good = agent_run(arguments, options, error);
    }
    free(top);
    return good;
}

static enum status agent_command_run(struct command_line *line, struct error *error)
{
    struct agent_arguments arguments;
    enum status status = STATUS_WRONG_CALL;
    if (agent_arguments_parse(&arguments, line, error)) {
        status = status_of(host_serve(&arguments, error));
    }
    agent_arguments_free(&arguments);
    return status;
}

const struct command agent_command = {
    .name = "agent",
    .summary = "Profile this host's services all the time, and send that to a server",
    .help = help,
    .takes = TAKES_JSON | TAKES_SERVER,
    .run = agent_command_run,
};
