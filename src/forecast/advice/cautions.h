// Warnings about what a recording can't be trusted to show.
#pragma once

#include "forecast/instances.h"

void cautions_raise(struct forecast *forecast, const struct instance_set *instances);
