#include "symbols/demangle.h"

#include <setjmp.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbols/rust.h"

#define NAME_LIMIT 4096
#define DECODED_LIMIT ((size_t)256 << 10) // with its parameters, and before it is cut

// The decoder behind __cxa_demangle(), from libsupc++. It has no header, and holds nothing but
// stack, so `take` may jump out of it. Returns 0 on success.
int __gcclibcxx_demangle_callback(const char *symbol,
                                  void (*take)(const char *piece, size_t size, void *context),
                                  void *context);

struct decoding {
    FILE *out;
    size_t size;
    jmp_buf too_long;
};

// A symbol refers back to its own parts, so each dozen bytes of it can double the name.
static void take_piece(const char *piece, size_t size, void *context)
{
    struct decoding *decoding = context;
    decoding->size += fwrite(piece, 1, size, decoding->out);
    if (decoding->size > DECODED_LIMIT) {
        longjmp(decoding->too_long, 1);
    }
}

static bool decode_into(const char *symbol, FILE *out)
{
    struct decoding decoding = {.out = out};
    if (setjmp(decoding.too_long) != 0) {
        return false;
    }
    return __gcclibcxx_demangle_callback(symbol, take_piece, &decoding) == 0;
}

static struct text without_suffixes(struct text symbol)
{
    static const char *const suffixes[] = {
        "@",          ".cold",  ".part.",   ".isra.",      ".constprop.",
        ".lto_priv.", ".llvm.", ".__uniq.", ".localalias",
    };
    for (size_t index = 0; index < COUNT_OF(suffixes); index++) {
        size_t offset = text_find(symbol, suffixes[index]);
        symbol.size = offset > 0 ? offset : symbol.size;
    }
    return symbol;
}

// Cuts at the parenthesis that matches the last one, if only qualifiers follow that.
static void cut_parameters(char *name)
{
    char *last = strrchr(name, ')');
    if (last == NULL || last[1 + strspn(last + 1, " &abcdefghijklmnopqrstuvwxyz")] != '\0') {
        return;
    }
    int depth = 0;
    for (char *each = last; each > name; each--) {
        depth += (*each == ')') - (*each == '(');
        if (depth == 0) {
            *each = '\0';
            return;
        }
    }
}

char *demangle(const char *symbol)
{
    struct text bare = without_suffixes((struct text){symbol, strnlen(symbol, NAME_LIMIT)});
    char *name = rust_demangle(bare);
    if (name != NULL) {
        return name;
    }
    char *plain = memory_format("%.*s", (int)bare.size, bare.start);
    if (!text_starts_with(bare, "_Z")) {
        return plain;
    }
    struct memory_stream stream;
    bool is_decoded = decode_into(plain, memory_stream_open(&stream));
    name = memory_stream_close(&stream);
    if (!is_decoded) {
        free(name);
        return plain;
    }
    free(plain);
    cut_parameters(name);
    name[strnlen(name, NAME_LIMIT)] = '\0';
    return name;
}
