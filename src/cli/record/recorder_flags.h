// The flags that say how to record, for `record` and `agent` alike.
#pragma once

#include "options/flags.h"
#include "record/record.h"

struct flag_group recorder_flags(struct record_options *options);
