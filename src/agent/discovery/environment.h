// The few things that are taken from a process's environment. Nothing else of it is kept.
#pragma once

#include "host/process.h"

// What it doesn't say is NULL. All zeroes says nothing.
struct environment {
    char *service; // OTEL_SERVICE_NAME, or service.name in OTEL_RESOURCE_ATTRIBUTES
    char *instance;
    char *version;
    char *zone;
    char *host_name; // HOSTNAME, which in a pod is the pod's name
};

// Fills in what `environment` still lacks.
void environment_read(const char *root, int32_t pid, struct environment *environment);
void environment_free(struct environment *environment);

// Gives an empty field a copy of the value, unless that is empty too.
void field_offer(char **field, const char *value, size_t size);
