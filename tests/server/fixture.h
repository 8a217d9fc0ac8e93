// A receiver on a free port, with what it delivered, and clients to talk to it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <semaphore.h>

#include "http/client.h"
#include "server/receiver/span_receiver.h"

#define JSON "application/json"
#define PROTOBUF "application/x-protobuf"

struct rig {
    struct span_receiver *receiver;
    struct http_client *client;
    char *reply; // the latest one's body
    size_t reply_size;
    note_list warnings;

    bool disk_full;
    sem_t *gate; // if set, each delivery waits for it
    size_t pieces;
    size_t spans;
    note_list seen; // "service/name" of the spans, each once
};

void rig_start(struct rig *rig, const char *forward_url);
void rig_stop(struct rig *rig);
void rig_free(struct rig *rig);

// These give the reply's status. `encoding` may be NULL.
int rig_post(struct rig *rig, const char *path, const char *type, const char *encoding,
             struct text body);
int rig_post_spans(struct rig *rig, const char *service, size_t count, int64_t end);

void assert_noted(const note_list *notes, const char *part);

// Export requests with `count` spans called "work". Release them with ARRAY_FREE().
byte_list request_as_json(const char *service, size_t count, int64_t start, int64_t end);
byte_list request_as_protobuf(const char *service, size_t count, int64_t start, int64_t end);
byte_list bytes_gzipped(struct text bytes);

// A bare connection, for what a well-behaved client wouldn't send.
int wire_open(const struct rig *rig);
int wire_connect(int port); // on loopback
bool wire_send(int wire, struct text bytes);
void wire_begin(int wire, const char *type, const char *last_header);
bool wire_send_chunk(int wire, struct text bytes);
int wire_read_status(int wire); // and closes it
