// sow SEEDS TARGET FILE...: puts each file in SEEDS/TARGET, in the form that the target takes.
// For the target "formats", it goes to that of its format.
#include <inttypes.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/input.h"
#include "formats/formats.h"
#include "promises.h"
#include "seal.h"
#include "targets.h"

#define SIZE_LIMIT ((size_t)256 << 10)

static void write_seed(const char *seeds, const struct target *target, struct text bytes)
{
    byte_list open = {0};
    if (target->is_sealed) {
        open = unseal_segments(bytes);
        bytes = (struct text){open.items, open.count};
    }
    char *folder = memory_format("%s/%s", seeds, target->name);
    char *path = memory_format("%s/%016" PRIx64, folder, XXH3_64bits(bytes.start, bytes.size));
    mkdir(folder, 0777);
    FILE *out = fopen(path, "wb");
    REQUIRE(out != NULL && fwrite(bytes.start, 1, bytes.size, out) == bytes.size &&
            fclose(out) == 0);
    free(path);
    free(folder);
    ARRAY_FREE(open);
}

static void sow(const char *seeds, const char *name, const char *path)
{
    struct error error;
    struct input *input = input_open(path, NULL, &error);
    struct text bytes;
    if (input != NULL && input_peek(input, SIZE_LIMIT, &bytes, &error) && bytes.size < SIZE_LIMIT) {
        struct read_options options = {.bytes = &bytes};
        const struct target *target =
            strcmp(name, "formats") == 0
                ? target_of_format(formats_identify(path, &options, &error))
                : target_named(text_of(name));
        if (target != NULL) {
            write_seed(seeds, target, bytes);
        }
    }
    input_close(input);
}

int main(int count, char **words)
{
    for (int index = 3; index < count; index++) {
        sow(words[1], words[2], words[index]);
    }
    return 0;
}
