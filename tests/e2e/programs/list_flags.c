// Preloaded into a program, it prints the table that getopt_long() is given, and ends the program.
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

// NOLINTBEGIN(readability-*): the parameters are as getopt.h has them, but for their names
int getopt_long(int count, char *const *words, const char *letters, const struct option *options,
                int *index)
// NOLINTEND(readability-*)
{
    (void)count, (void)words, (void)letters, (void)index;
    for (const struct option *option = options; option->name != NULL; option++) {
        printf("--%s %d\n", option->name, option->has_arg);
        if (option->val < 128) {
            printf("-%c %d\n", option->val, option->has_arg);
        }
    }
    fflush(stdout);
    _exit(0);
}
