#include <string.h>

#include "fixture.h"
#include "report/forecast/changes.h"

enum {
    KUBERNETES,
    SYSTEMD,
    DOCKER
};

static struct candidate size_of(double cores, enum limit_kind kind)
{
    return (struct candidate){.cores = cores, .limit_kind = kind, .request_cores = 0.6};
}

static void undoing_a_first_limit_removes_it(void **state)
{
    (void)state;
    struct forecast *forecast = fixture_new(1, 4, "shop");
    struct candidate size = size_of(1.1, LIMIT_QUOTA); // 1.1 x 1000 is a hair over 1100
    struct change changes[CHANGE_COUNT];
    changes_make(changes, forecast, &size);
    assert_contains(changes[KUBERNETES].apply, "--requests=cpu=600m --limits=cpu=1100m");
    assert_string_equal(changes[SYSTEMD].apply, "systemctl set-property UNIT CPUQuota=110%");
    assert_string_equal(changes[SYSTEMD].rollback, "systemctl set-property UNIT CPUQuota=");
    assert_string_equal(changes[DOCKER].apply, "docker update --cpu-quota=110000 CONTAINER");
    assert_string_equal(changes[DOCKER].rollback, "docker update --cpu-quota=-1 CONTAINER");
    fixture_free(forecast);
}

static void undoing_a_new_limit_brings_back_the_old(void **state)
{
    (void)state;
    struct forecast *forecast = fixture_new(1, 4, "shop");
    struct candidate size = size_of(0.3333, LIMIT_QUOTA);
    forecast->recorded.limited = true;
    forecast->recorded.cores = 1.5;
    struct change changes[CHANGE_COUNT];
    changes_make(changes, forecast, &size);
    assert_contains(changes[SYSTEMD].apply, "CPUQuota=33.4%");
    assert_contains(changes[SYSTEMD].rollback, "CPUQuota=150%");
    assert_contains(changes[DOCKER].apply, "--cpus=0.334 ");
    assert_contains(changes[DOCKER].rollback, "--cpus=1.5 ");
    fixture_free(forecast);
}

static void a_cpuset_names_its_cpus(void **state)
{
    (void)state;
    struct forecast *forecast = fixture_new(1, 4, "shop");
    struct candidate size = size_of(3, LIMIT_CPUSET);
    forecast->recorded.cpus = 8;
    struct change changes[CHANGE_COUNT];
    changes_make(changes, forecast, &size);
    assert_contains(changes[KUBERNETES].apply, "--requests=cpu=3000m --limits=cpu=3000m");
    assert_string_equal(changes[SYSTEMD].apply, "systemctl set-property UNIT AllowedCPUs=0-2");
    assert_string_equal(changes[SYSTEMD].rollback, "systemctl set-property UNIT AllowedCPUs=");
    assert_contains(changes[DOCKER].apply, "--cpuset-cpus=0-2 ");
    assert_contains(changes[DOCKER].rollback, "--cpuset-cpus=0-7 ");
    fixture_free(forecast);
}

static void a_runtimes_settings_go_with_the_change(void **state)
{
    (void)state;
    struct forecast *forecast = fixture_new(1, 4, "shop");
    struct candidate size = size_of(1, LIMIT_QUOTA);
    struct change changes[CHANGE_COUNT];
    changes_make(changes, forecast, &size);
    assert_string_equal(changes[KUBERNETES].configure, "");

    setting_list *settings = &size.runtime.settings;
    settings_add(settings, SETTING_VARIABLE, text_of("GOMAXPROCS"), text_of("2"));
    settings_add(settings, SETTING_VARIABLE, text_of("JAVA_TOOL_OPTIONS"), text_of("-XX:+UseG1GC"));
    changes_make(changes, forecast, &size);
    assert_contains(changes[KUBERNETES].configure,
                    "NAME GOMAXPROCS=2 \"JAVA_TOOL_OPTIONS=OLD_FLAGS -XX:+UseG1GC\"");
    assert_contains(changes[KUBERNETES].unconfigure, "GOMAXPROCS- \"JAVA_TOOL_OPTIONS=OLD_FLAGS\"");
    assert_contains(changes[SYSTEMD].configure, "Environment=GOMAXPROCS=2 \"JAVA");
    assert_contains(changes[SYSTEMD].configure, "systemctl restart UNIT");
    assert_contains(changes[DOCKER].configure, "-e GOMAXPROCS=2 -e \"JAVA");
    settings_free(settings);
    fixture_free(forecast);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(undoing_a_first_limit_removes_it),
        cmocka_unit_test(undoing_a_new_limit_brings_back_the_old),
        cmocka_unit_test(a_cpuset_names_its_cpus),
        cmocka_unit_test(a_runtimes_settings_go_with_the_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
