#include "conformance.h"
#include "rig.h"

int main(void)
{
    rig_start();
    return conformance_run("embedded", &(struct subject){rig_reset, rig_open, rig_keep_up, true});
}
