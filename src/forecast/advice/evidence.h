// What a forecast rests on, in words: what was measured, inferred and assumed.
#pragma once

#include "forecast/instances.h"

void evidence_describe(struct forecast *forecast, const struct instance_set *instances);
void evidence_free(struct evidence *evidence);
