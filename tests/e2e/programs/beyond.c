// Goes past a limit of the recorder, and then spins. For x86-64, without frame pointers.
//   beyond frames N   spins N calls deep
//   beyond names N    spins in generated code, whose map in /tmp lists N functions
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TURNS 1000000000

static volatile long turns;

// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) static void descend(long depth)
{
    if (depth > 1) {
        descend(depth - 1);
    }
    while (turns < TURNS / 4) {
        turns++;
    }
}

static int spin_in_generated_code(long names)
{
    static const char LOOP[] = "\x48\xff\xcf\x75\xfb\xc3"; // dec %rdi; jnz back; ret
    char *code = mmap(NULL, sizeof LOOP, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (code == MAP_FAILED || map == NULL) {
        return 1;
    }
    for (long index = 0; index < names; index++) {
        fprintf(map, "%p 10 generated%ld\n", (void *)(code + 16 * index), index);
    }
    fclose(map);
    memcpy(code, LOOP, sizeof LOOP);
    void (*loop)(long);
    memcpy((void *)&loop, (void *)&code, sizeof loop);
    loop(3L * TURNS);
    return unlink(path);
}

int main(int count, char **words)
{
    if (count != 3) {
        return 2;
    }
    long number = strtol(words[2], NULL, 10);
    if (strcmp(words[1], "names") == 0) {
        return spin_in_generated_code(number);
    }
    descend(number);
    return 0;
}
