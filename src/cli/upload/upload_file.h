// Sends one file: as it is where the server can read it so, and else in pieces.
#pragma once

#include "cli/upload/upload_sender.h"

// Without a start in `dating`, a file that has no date ends when it was last written.
bool upload_file(struct upload_sender *sender, const char *path, struct dating dating,
                 struct error *error);
