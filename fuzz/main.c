// libFuzzer's way in. --target=NAME picks the target; without it the program lists them all.
#include <stdio.h>
#include <stdlib.h>

#include "targets.h"

static const struct target *chosen;

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is libFuzzer's
int LLVMFuzzerInitialize(int *count, char ***words)
{
    for (int index = 1; index < *count; index++) {
        struct text word = text_of((*words)[index]);
        if (text_take(&word, "--target=")) {
            chosen = target_named(word);
        }
    }
    if (chosen == NULL) {
        for (size_t index = 0; index < TARGET_COUNT; index++) {
            puts(TARGETS[index].name);
        }
        exit(*count > 1 ? 2 : 0);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    target_run(chosen, (struct text){(const char *)bytes, size});
    return 0;
}
