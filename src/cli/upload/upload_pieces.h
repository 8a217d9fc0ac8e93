// Sends what a file holds as .corecast bodies, cut by time until the server takes each.
#pragma once

#include "cli/upload/upload_sender.h"
#include "server/ingest/contents.h"

// No body is larger, if it can be cut.
#define UPLOAD_PIECE_SIZE ((size_t)8 << 20)

// The holdings must have dates. `digest` stands for the file. The spans are put in time order.
bool upload_pieces(struct upload_sender *sender, struct contents *contents, const char *file,
                   const char *digest, struct error *error);
