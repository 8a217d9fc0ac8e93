#include "clickhouse_rig.h"
#include "conformance.h"

int main(void)
{
    clickhouse_rig_start();
    struct subject subject = {clickhouse_rig_reset, clickhouse_rig_open, clickhouse_rig_keep_up,
                              false};
    return conformance_run("clickhouse", &subject);
}
