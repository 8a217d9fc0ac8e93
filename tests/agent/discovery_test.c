// Hosts of each kind, as trees of files.
#include "../host/tree.h"

#include <sys/stat.h>

#include "agent/discovery/discovery.h"
#include "agent/discovery/names.h"
#include "host/pseudo_file.h"

#define ID(digit) digit "3f1c9a7be20d48f6a5b0c7d9e8f1a2b3c4d5e6f708192a3b4c5d6e7f8091a2" digit
#define POD "7e44ee88-1e65-4a16-8cdf-9a90c819180e"
#define POD_SLICE                                                                                  \
    "/kubepods.slice/kubepods-burstable.slice/"                                                    \
    "kubepods-burstable-pod7e44ee88_1e65_4a16_8cdf_9a90c819180e.slice"
#define BUNDLES "/run/containerd/io.containerd.runtime.v2.task/k8s.io/"

#define V2_MOUNTS "30 24 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
#define V1_MOUNTS                                                                                  \
    "31 24 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"                          \
    "32 24 0:28 / /sys/fs/cgroup/systemd rw - cgroup cgroup rw,name=systemd\n"

static void members_add(const char *root, const char *tree, const char *cgroup, int pid)
{
    char *path = memory_format("/sys/fs/cgroup%s%s/cgroup.procs", tree, cgroup);
    char *before = pseudo_file_read("%s%s", root, path);
    char *after = memory_format("%s%d\n", before != NULL ? before : "", pid);
    tree_write(root, path, after);
    free(after);
    free(before);
    free(path);
}

static void process_add(const char *root, int pid, const char *cgroup)
{
    char *line = memory_format("0::%s\n", cgroup);
    tree_write(root, "/proc/self/mountinfo", V2_MOUNTS);
    tree_add_process(root, pid, 1, line);
    members_add(root, "", cgroup, pid);
    free(line);
}

// A bar stands for NUL.
static void environment_write(const char *root, int pid, const char *variables)
{
    char *path = memory_format("%s/proc/%d/environ", root, pid);
    FILE *file = fopen(path, "w");
    for (const char *next = variables; *next != '\0'; next++) {
        fputc(*next == '|' ? '\0' : *next, file);
    }
    fclose(file);
    free(path);
}

static struct discovery discovery_of(const char *root)
{
    return (struct discovery){.root = root, .files_root = root, .top = "/", .host = "node1"};
}

// A line for each service, with its labels but for the host.
static void assert_found(struct discovery discovery, const char *expected)
{
    found_list list = discovery_list(&discovery);
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    ARRAY_EACH (found, list) {
        const label_set *labels = &found->description.labels;
        assert_string_equal(labels_get(labels, "host"), "node1");
        fputs(labels_get(labels, LABEL_SERVICE), out);
        ARRAY_EACH (label, *labels) {
            if (strcmp(label->name, "host") != 0 && strcmp(label->name, LABEL_SERVICE) != 0) {
                fprintf(out, " %s=%s", label->name, label->value);
            }
        }
        fputc('\n', out);
    }
    char *text = memory_stream_close(&stream);
    assert_string_equal(text, expected);
    free(text);
    found_list_free(&list);
}

static void units_and_plain_cgroups(void **state)
{
    process_add(*state, 2, "/");
    process_add(*state, 10, "/system.slice/nginx.service");
    process_add(*state, 11, "/system.slice/nginx.service/workers");
    process_add(*state, 20, "/system.slice/system-shop.slice/shop@1.service");
    process_add(*state, 21, "/system.slice/system-shop.slice/shop@2.service");
    process_add(*state, 30, "/user.slice/user-7.slice/session-31.scope");
    process_add(*state, 31, "/user.slice/user-7.slice/user@7.service/app.slice/sync.service");
    process_add(*state, 40, "/jobs/index");
    process_add(*state, 50, "/system.slice/.service");
    assert_found(discovery_of(*state),
                 ".service instance=node1/.service unit=.service\n"
                 "index cgroup=/jobs/index instance=node1/jobs/index\n"
                 "nginx instance=node1/nginx.service unit=nginx.service\n"
                 "session instance=node1/session-31.scope unit=session-31.scope\n"
                 "shop instance=node1/shop@1.service unit=shop@1.service\n"
                 "shop instance=node1/shop@2.service unit=shop@2.service\n"
                 "sync instance=node1/user.slice/user-7.slice/user@7.service/app.slice/sync.service"
                 " unit=sync.service\n");
}

static void a_unit_outside_the_cpu_tree_has_its_limit_and_no_usage(void **state)
{
    tree_write(*state, "/proc/self/mountinfo", V1_MOUNTS);
    tree_add_process(*state, 10, 1,
                     "4:cpu,cpuacct:/system.slice\n1:name=systemd:/system.slice/cron.service\n");
    members_add(*state, "/cpu", "/system.slice", 10);
    tree_write(*state, "/sys/fs/cgroup/cpu/system.slice/cpu.stat", "nr_periods 1\n");
    tree_write(*state, "/sys/fs/cgroup/cpu/system.slice/cpu.cfs_quota_us", "50000\n");
    tree_write(*state, "/sys/fs/cgroup/cpu/system.slice/cpu.cfs_period_us", "100000\n");
    tree_write(*state, "/sys/fs/cgroup/cpu/system.slice/cpuacct.usage", "99\n");
    struct discovery discovery = discovery_of(*state);
    assert_found(discovery, "cron instance=node1/cron.service unit=cron.service\n");
    found_list list = discovery_list(&discovery);
    struct cgroup_reading reading;
    assert_true(cgroup_read(&list.items[0].description.cgroup, &reading));
    assert_int_equal(reading.quota, 50000000);
    assert_int_equal(reading.usage, -1);
    found_list_free(&list);
}

static void usage_that_counts_another_service_is_left_out(void **state)
{
    process_add(*state, 10, "/jobs");
    process_add(*state, 11, "/jobs/index");
    struct discovery discovery = discovery_of(*state);
    found_list list = discovery_list(&discovery);
    assert_int_equal(list.count, 2);
    assert_non_null(list.items[0].description.cgroup.places[CGROUP_USAGE].folder);
    assert_null(list.items[1].description.cgroup.places[CGROUP_USAGE].folder);
    assert_int_equal(list.items[1].description.processes, 1);
    found_list_free(&list);
}

static void docker_and_podman(void **state)
{
    process_add(*state, 10, "/system.slice/docker-" ID("a") ".scope");
    tree_write(*state, "/var/lib/docker/containers/" ID("a") "/config.v2.json",
               "{\"Name\": \"/store-web-1\", \"Config\": {\"Image\": \"r.example:5000/web:1.4\","
               "\"Env\": [\"SECRET=1\"], \"Labels\": {\"com.docker.compose.service\": \"web\"}}}");
    process_add(*state, 20, "/docker/" ID("b"));
    tree_write(*state, "/var/lib/docker/containers/" ID("b") "/config.v2.json",
               "{\"Name\": \"/cache\", \"Config\": {\"Image\": \"redis\", \"Labels\": null}}");
    process_add(*state, 30, "/machine.slice/libpod-" ID("c") ".scope/container");
    process_add(*state, 31, "/machine.slice/libpod-conmon-" ID("c") ".scope");
    tree_write(
        *state, "/var/lib/containers/storage/overlay-containers/volatile-containers.json",
        "[{\"id\": \"" ID("c") "\", \"names\": [\"db\"],"
                               "\"metadata\": \"{\\\"image-name\\\": \\\"postgres:16\\\"}\"}]");
    assert_found(discovery_of(*state),
                 "cache container=cache instance=node1/cache\n"
                 "db container=db instance=node1/db version=16\n"
                 "web container=store-web-1 instance=node1/store-web-1 version=1.4\n");
}

static void a_container_with_bad_files_goes_by_its_program(void **state)
{
    static const char *const contents[] = {"", "{\"Name\": \"/cu", "[1]", "{\"Name\": 7}"};
    static const char expected[] = "shop container=a3f1c9a7be20 instance=node1/a3f1c9a7be20\n";
    static const char path[] = "/var/lib/docker/containers/" ID("a") "/config.v2.json";
    process_add(*state, 10, "/docker/" ID("a"));
    for (size_t index = 0; index < COUNT_OF(contents); index++) {
        tree_write(*state, path, contents[index]);
        assert_found(discovery_of(*state), expected);
    }
    char *whole = memory_format("%s%s", (char *)*state, path);
    assert_int_equal(unlink(whole) | mkfifo(whole, 0600), 0);
    assert_found(discovery_of(*state), expected);
    free(whole);
}

static void a_pod_of_containerd_with_a_sidecar(void **state)
{
    process_add(*state, 10, POD_SLICE "/cri-containerd-" ID("a") ".scope");
    tree_write(*state, BUNDLES ID("a") "/config.json",
               "{\"annotations\": {\"io.kubernetes.cri.container-type\": \"sandbox\"}}");
    process_add(*state, 11, POD_SLICE "/cri-containerd-" ID("b") ".scope");
    tree_write(*state, BUNDLES ID("b") "/config.json",
               "{\"linux\": {\"limit\": 18446744073709551615}, \"annotations\": {"
               "\"io.kubernetes.cri.container-name\": \"cart\","
               "\"io.kubernetes.cri.image-name\": \"r.example/cart:v2@sha256:" ID("f") "\"}}");
    process_add(*state, 12, POD_SLICE "/cri-containerd-" ID("c") ".scope");
    tree_write(*state, "/var/log/containers/cart-7d9f8c6b5d-x9k2l_prod_proxy-" ID("c") ".log", "");
    tree_write(*state, "/var/log/pods/prod_cart-7d9f8c6b5d-x9k2l_" POD "/cart/0.log", "");
    tree_write(*state, "/var/log/pods/prod_cart-7d9f8c6b5d-x9k2l_" POD "/proxy/0.log", "");
    assert_found(discovery_of(*state),
                 "cart container=cart instance=cart-7d9f8c6b5d-x9k2l namespace=prod"
                 " pod=cart-7d9f8c6b5d-x9k2l version=v2\n"
                 "cart/proxy container=proxy instance=cart-7d9f8c6b5d-x9k2l namespace=prod"
                 " pod=cart-7d9f8c6b5d-x9k2l\n");
}

static void pods_of_other_runtimes_and_drivers(void **state)
{
    process_add(*state, 10, "/kubepods/pod" POD "/crio-" ID("a"));
    process_add(*state, 11, "/kubepods/pod" POD "/crio-conmon-" ID("a"));
    tree_write(
        *state, "/run/containers/storage/overlay-containers/" ID("a") "/userdata/config.json",
        "{\"annotations\": {\"io.kubernetes.pod.name\": \"db-0\","
        "\"io.kubernetes.pod.namespace\": \"data\", \"io.kubernetes.container.name\": \"pg\","
        "\"io.kubernetes.cri-o.ImageName\": \"postgres@sha256:" ID("f") "\"}}");
    process_add(*state, 20,
                "/system.slice/containerd.service/kubepods-besteffort-pod"
                "0123456789abcdef0123456789abcdef.slice:cri-containerd:" ID("b"));
    environment_write(*state, 20, "HOSTNAME=logs-x9k2l|");
    assert_found(discovery_of(*state),
                 "db container=pg instance=db-0 namespace=data pod=db-0 version=f3f1c9a7be20\n"
                 "logs container=shop instance=logs-x9k2l pod=logs-x9k2l\n");
}

static void only_opentelemetry_is_taken_from_an_environment(void **state)
{
    process_add(*state, 10, "/system.slice/a.service");
    process_add(*state, 11, "/system.slice/a.service");
    environment_write(*state, 10, "PASSWORD=secret|MY_OTEL_SERVICE_NAME=wrong|");
    environment_write(*state, 11,
                      "OTEL_RESOURCE_ATTRIBUTES=service.name=lesser, token=secret,service.version ="
                      " 1%2C2%,cloud.availability_zone=b,service.instance.id=i\xff|"
                      "OTEL_SERVICE_NAME=checkout");
    struct discovery discovery = discovery_of(*state);
    assert_found(discovery, "checkout instance=i\xef\xbf\xbd unit=a.service version=1,2% zone=b\n");
    struct error error;
    assert_true(labels_put(&discovery.labels, text_of("zone"), text_of("given"), &error));
    assert_found(discovery,
                 "checkout instance=i\xef\xbf\xbd unit=a.service version=1,2% zone=given\n");
    labels_free(&discovery.labels);
}

static void patterns_and_a_top_narrow_the_search(void **state)
{
    process_add(*state, 10, "/a.service/shop");
    process_add(*state, 11, "/a.service/shop-test");
    process_add(*state, 12, "/a.service2/shop");
    members_add(*state, "", "/a.service", 99);
    struct discovery discovery = discovery_of(*state);
    struct error error;
    char *folder = memory_format("%s/sys/fs/cgroup/a.service/", (char *)*state);
    char *top = discovery_name_top(*state, folder, &error);
    assert_string_equal(top, "/a.service");
    discovery.top = top;
    assert_found(discovery, "a instance=node1/a.service unit=a.service\n");
    discovery.top = "/a.service/shop";
    assert_found(discovery, "shop cgroup=/a.service/shop instance=node1/a.service/shop\n");

    discovery.top = "/";
    ARRAY_PUSH(discovery.includes, "s*");
    assert_found(discovery, "shop cgroup=/a.service2/shop instance=node1/a.service2/shop\n");
    ARRAY_PUSH(discovery.excludes, "/a.service2/*");
    assert_found(discovery, "");
    assert_null(discovery_name_top(*state, "/absent", &error));
    ARRAY_FREE(discovery.includes);
    ARRAY_FREE(discovery.excludes);
    free(top);
    free(folder);
}

static void workloads_lose_only_what_kubernetes_added(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"shop-7d9f8c6b5d-x9k2l", "shop"},
        {"shop-v2-7d9f8c6b5-x9k2l", "shop-v2"},
        {"log-shppr-x9k2l", "log-shppr"},
        {"report-29012345-x9k2l", "report"},
        {"db-12", "db"},
        {"nginx-proxy", "nginx-proxy"},
        {"etcd-node1", "etcd"},
        {"-0", "-0"},
        {"a-very-long-name-for-a-deployment-of-some-service-x-7d9f8cx9k2l",
         "a-very-long-name-for-a-deployment-of-some-service-x"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        if (!text_equals(name_of_workload(text_of(cases[index][0]), "node1"), cases[index][1])) {
            fail_msg("%s isn't of %s", cases[index][0], cases[index][1]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TREE_TEST(units_and_plain_cgroups),
        TREE_TEST(a_unit_outside_the_cpu_tree_has_its_limit_and_no_usage),
        TREE_TEST(usage_that_counts_another_service_is_left_out),
        TREE_TEST(docker_and_podman),
        TREE_TEST(a_container_with_bad_files_goes_by_its_program),
        TREE_TEST(a_pod_of_containerd_with_a_sidecar),
        TREE_TEST(pods_of_other_runtimes_and_drivers),
        TREE_TEST(only_opentelemetry_is_taken_from_an_environment),
        TREE_TEST(patterns_and_a_top_narrow_the_search),
        cmocka_unit_test(workloads_lose_only_what_kubernetes_added),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
