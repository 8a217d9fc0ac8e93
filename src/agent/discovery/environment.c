#include "agent/discovery/environment.h"

#include "host/file.h"
#include "host/pseudo_file.h"

void field_offer(char **field, const char *value, size_t size)
{
    if (*field == NULL && size > 0) {
        *field = memory_format("%.*s", (int)size, value);
    }
}

static struct text variable_find(struct text block, const char *prefix)
{
    while (block.size > 0) {
        struct text entry = text_of(block.start);
        block = text_after(block, MINIMUM(entry.size + 1, block.size));
        if (text_take(&entry, prefix)) {
            return text_trim(entry);
        }
    }
    return block;
}

static void field_offer_encoded(char **field, struct text value)
{
    char *plain = NEW(char, value.size + 1);
    for (size_t size = 0; value.size > 0; size++) {
        const char *next = value.start;
        bool escaped = value.size >= 3 && next[0] == '%' && character_hex_value(next[1]) >= 0 &&
                       character_hex_value(next[2]) >= 0;
        plain[size] =
            escaped ? character_hex_value(next[1]) * 16 + character_hex_value(next[2]) : next[0];
        value = text_after(value, escaped ? 3 : 1);
    }
    field_offer(field, plain, strlen(plain));
    free(plain);
}

// "key=value,key=value", with percent-encoded values. As in the SDKs, a key's last value holds.
static void attribute_offer(char **field, struct text attributes, const char *key)
{
    struct text found = {0};
    while (attributes.size > 0) {
        struct text pair = pseudo_file_take(&attributes, ",");
        if (text_equals(text_trim(pseudo_file_take(&pair, "=")), key)) {
            found = text_trim(pair);
        }
    }
    field_offer_encoded(field, found);
}

void environment_read(const char *root, int32_t pid, struct environment *environment)
{
    char *path = memory_format("%s/proc/%d/environ", root, pid);
    struct text block = file_read_regular(path, PROCESS_WORDS_LIMIT);
    free(path);
    struct text service = variable_find(block, "OTEL_SERVICE_NAME=");
    struct text host_name = variable_find(block, "HOSTNAME=");
    struct text attributes = variable_find(block, "OTEL_RESOURCE_ATTRIBUTES=");
    field_offer(&environment->service, service.start, service.size);
    field_offer(&environment->host_name, host_name.start, host_name.size);
    attribute_offer(&environment->service, attributes, "service.name");
    attribute_offer(&environment->instance, attributes, "service.instance.id");
    attribute_offer(&environment->version, attributes, "service.version");
    attribute_offer(&environment->zone, attributes, "cloud.availability_zone");
    file_content_free(block);
}

void environment_free(struct environment *environment)
{
    free(environment->service);
    free(environment->instance);
    free(environment->version);
    free(environment->zone);
    free(environment->host_name);
    *environment = (struct environment){0};
}
