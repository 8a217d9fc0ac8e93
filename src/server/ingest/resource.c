#include "server/ingest/resource.h"

#include "server/ingest/identity.h"

// As OpenTelemetry's semantic conventions have them.
static const char *const KEYS[TRAIT_COUNT] = {
    [TRAIT_SERVICE] = "service.name",         [TRAIT_PROGRAM] = "process.executable.name",
    [TRAIT_INSTANCE] = "service.instance.id", [TRAIT_POD] = "k8s.pod.name",
    [TRAIT_CONTAINER] = "container.id",       [TRAIT_HOST] = "host.name",
    [TRAIT_VERSION] = "service.version",      [TRAIT_ZONE] = "cloud.availability_zone",
};

void resource_set(struct resource *resource, struct dictionary *dictionary, struct text key,
                  struct text text, int64_t number)
{
    if (text_equals(key, "process.pid")) {
        uint64_t written = 0;
        resource->pid = text_take_number(&text, INT32_MAX, &written) ? (int64_t)written : number;
        return;
    }
    for (enum resource_trait trait = 0; trait < TRAIT_COUNT; trait++) {
        if (text_equals(key, KEYS[trait])) {
            resource->traits[trait] = dictionary_add_view(dictionary, text);
        }
    }
}

static char *format_service(const char *const *traits)
{
    if (traits[TRAIT_SERVICE][0] != '\0') {
        return memory_format("%s", traits[TRAIT_SERVICE]);
    }
    const char *program = traits[TRAIT_PROGRAM];
    return memory_format("unknown_service%s%s", program[0] != '\0' ? ":" : "", program);
}

static char *format_instance(const char *const *traits, int64_t pid)
{
    for (enum resource_trait trait = TRAIT_INSTANCE; trait <= TRAIT_CONTAINER; trait++) {
        if (traits[trait][0] != '\0') {
            return memory_format("%s", traits[trait]);
        }
    }
    return identity_format_instance(traits[TRAIT_HOST], pid);
}

bool resource_label(const struct resource *resource, const struct dictionary *dictionary,
                    label_set *labels, struct error *error)
{
    const char *traits[TRAIT_COUNT];
    for (enum resource_trait trait = 0; trait < TRAIT_COUNT; trait++) {
        traits[trait] = dictionary_string(dictionary, resource->traits[trait]);
    }
    char *service = format_service(traits);
    char *instance = format_instance(traits, resource->pid);
    bool success = identity_default(labels, LABEL_SERVICE, service, error) &&
                   identity_default(labels, LABEL_INSTANCE, instance, error) &&
                   identity_default(labels, LABEL_VERSION, traits[TRAIT_VERSION], error) &&
                   identity_default(labels, LABEL_ZONE, traits[TRAIT_ZONE], error);
    free(instance);
    free(service);
    return success;
}
