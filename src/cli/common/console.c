#include "cli/common/console.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/text/escape.h"

#define RED "\x1b[1;31m"
#define YELLOW "\x1b[1;33m"
#define BOLD "\x1b[1m"
#define PLAIN "\x1b[0m"

bool console_is_interactive(FILE *stream)
{
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && (terminal == NULL || strcmp(terminal, "dumb") != 0);
}

bool console_has_colour(FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    return console_is_interactive(stream) && (refusal == NULL || refusal[0] == '\0');
}

int console_columns(FILE *stream)
{
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static void message_write(const char *colour, const char *label, const char *text)
{
    char *visible = escape_controls(text);
    if (console_has_colour(stderr)) {
        fprintf(stderr, "%s%s" PLAIN " %s\n", colour, label, visible);
    } else {
        fprintf(stderr, "%s %s\n", label, visible);
    }
    free(visible);
}

void console_error(const struct error *error)
{
    message_write(RED, "error:", error->cause);
    if (error->remedy[0] != '\0') {
        message_write(PLAIN, "      ", error->remedy);
    }
}

void console_warnings(const note_list *warnings)
{
    ARRAY_EACH (warning, *warnings) {
        message_write(YELLOW, "warning:", *warning);
    }
}

void console_note(const char *label, const char *text)
{
    message_write(BOLD, label, text);
}

bool console_flush(struct error *error)
{
    if (fflush(stdout) != 0 || ferror(stdout)) {
        return error_set(error, "Check that the disk has room, and that the reader is still there.",
                         "can't write to standard output: %s", strerror(errno));
    }
    return true;
}
