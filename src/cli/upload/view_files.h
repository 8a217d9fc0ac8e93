// Fills the server of `corecast view`. Each profile becomes a service that has its file's name, and
// a file of spans joins every profile of the same time.
#pragma once

#include "cli/upload/upload_sender.h"

// With a `service` in the sender, all of them go under that.
bool view_files_send(struct upload_sender *sender, const word_list *paths, struct error *error);
