#include "tests/faults/etcd.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tests/faults/network.h"
#include "tests/support/scratch.h"

/* A member's client or peer URLs, or all members'. */
struct urls {
    char text[ETCD_MAX_MEMBERS * sizeof "m0=https://255.255.255.255:65535,"];
};

static struct urls client_urls(const struct etcd_cluster *etcd, size_t first, size_t count)
{
    struct urls urls = {""};

    for (size_t i = first, size = 0; i < first + count; i++)
        size += snprintf(urls.text + size, sizeof urls.text - size, "%shttps://%s:%u",
                         i > first ? "," : "", etcd->ip, etcd->members[i].client_port.number);
    return urls;
}

static struct urls founders(const struct etcd_cluster *etcd)
{
    struct urls urls = {""};

    for (size_t i = 0, size = 0; i < etcd->member_count; i++)
        size += snprintf(urls.text + size, sizeof urls.text - size, "%sm%zu=http://%s",
                         i > 0 ? "," : "", i, etcd->members[i].peer_port.address);
    return urls;
}

static void make_certificates(const struct etcd_cluster *etcd)
{
    must_run("cd '%s'\n"
             "issue() {\n"
             "  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 \\\n"
             "    -subj /CN=$1 -keyout $1.key -out $1.crt \"${@:2}\" 2>>openssl.log\n"
             "}\n"
             "leaf='-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE'\n"
             "issue ca\n"
             "issue stranger\n"
             "issue client $leaf\n"
             "issue server $leaf -addext subjectAltName=IP:%s",
             etcd->dir, etcd->ip);
}

static void start_member(struct etcd_cluster *etcd, size_t index)
{
    struct etcd_member *member = &etcd->members[index];
    char *line = must_format(
        "cd '%s' && exec etcd --name m%zu --initial-cluster %s --enable-grpc-gateway=false "
        "--quota-backend-bytes 8000000 "
        "--listen-peer-urls http://%s --initial-advertise-peer-urls http://%s "
        "--listen-client-urls %s --advertise-client-urls %s --client-cert-auth "
        "--trusted-ca-file ca.crt --cert-file server.crt --key-file server.key",
        etcd->dir, index, founders(etcd).text, member->peer_port.address, member->peer_port.address,
        client_urls(etcd, index, 1).text, client_urls(etcd, index, 1).text);

    (void)snprintf(member->process.log, sizeof member->process.log, "%s/m%zu.log", etcd->dir,
                   index);
    process_start(&member->process, (const char *[]){"sh", "-c", line, NULL});
    free(line);
}

static bool works(const struct etcd_cluster *etcd)
{
    for (size_t i = 0; i < etcd->member_count; i++)
        if (process_has_exited(&etcd->members[i].process))
            fail_msg("etcd has ended; tools/run-faults installs it. Its log:\n%s",
                     process_read_log(&etcd->members[i].process));
    return etcd_run(etcd, NULL, "etcdctl endpoint health &>/dev/null");
}

void etcd_revive(struct etcd_cluster *etcd)
{
    for (size_t i = 0; i < etcd->member_count; i++) {
        if (etcd->members[i].process.frozen)
            process_thaw(&etcd->members[i].process);
        if (etcd->members[i].process.pid == 0)
            start_member(etcd, i);
    }
    AWAIT(works(etcd));
}

void etcd_start(struct etcd_cluster *etcd, const char *ip, size_t member_count)
{
    *etcd = (struct etcd_cluster){.dir = scratch_create(), .ip = ip, .member_count = member_count};
    for (size_t i = 0; i < member_count; i++) {
        etcd->members[i].client_port = port_reserve();
        etcd->members[i].peer_port = port_reserve();
    }
    make_certificates(etcd);
    etcd_revive(etcd);
}

void etcd_dispose(struct etcd_cluster *etcd)
{
    for (size_t i = 0; i < etcd->member_count; i++) {
        process_discard(&etcd->members[i].process);
        port_release(&etcd->members[i].client_port);
        port_release(&etcd->members[i].peer_port);
    }
    if (etcd->dir != NULL)
        scratch_destroy(etcd->dir);
    free(etcd->settings);
    *etcd = (struct etcd_cluster){0};
}

/* Every cluster is called "test", so its directory serves as its prefix. */
void etcd_serve_as(struct etcd_cluster *etcd, struct cluster *cluster, const char *ca,
                   const char *identity)
{
    char *settings =
        must_format("%s\n[etcd]\nendpoints = %s\nprefix = %s/\n"
                    "ca = %s/%s.crt\ncertificate = %s/%s.crt\nkey = %s/%s.key\n",
                    cluster->settings, client_urls(etcd, 0, etcd->member_count).text,
                    cluster->shell.dir, etcd->dir, ca, etcd->dir, identity, etcd->dir, identity);

    free(etcd->settings);
    cluster->settings = etcd->settings = settings;
}

void etcd_serve(struct etcd_cluster *etcd, struct cluster *cluster)
{
    etcd_serve_as(etcd, cluster, "ca", "client");
}

bool etcd_run(const struct etcd_cluster *etcd, const struct cluster *cluster, const char *line)
{
    return run_line("cd '%s'\n"
                    "export ETCDCTL_API=3 ETCDCTL_ENDPOINTS=%s no_proxy='*' NO_PROXY='*'\n"
                    "export ETCDCTL_CACERT=ca.crt ETCDCTL_CERT=client.crt ETCDCTL_KEY=client.key\n"
                    "KEY='%s/test/lock'\n%s",
                    etcd->dir, client_urls(etcd, 0, etcd->member_count).text,
                    cluster != NULL ? cluster->shell.dir : "", line);
}

static bool names(const struct etcd_cluster *etcd, const struct node *active)
{
    char line[128];

    (void)snprintf(line, sizeof line,
                   "[[ $(etcdctl get --print-value-only \"$KEY\") == '%s active %" PRIu64 "' ]]",
                   active->id, node_status(active).epoch);
    return etcd_run(etcd, active->cluster, line);
}

struct node *etcd_await_lock(const struct etcd_cluster *etcd, struct cluster *cluster)
{
    struct node *active = NULL;

    AWAIT(names(etcd, active = cluster_settle(cluster)));
    return active;
}

/* The switch */

static struct etcd_cluster chosen;

static void dispose_of_chosen(void)
{
    etcd_dispose(&chosen);
}

static bool is_etcd_chosen(void)
{
    const char *choice = getenv("CAIRN_TEST_LOCK");

    if (choice != NULL && strcmp(choice, "etcd") != 0 && strcmp(choice, "quorum") != 0)
        fail_msg("CAIRN_TEST_LOCK is neither etcd nor quorum: %s", choice);
    return choice != NULL && strcmp(choice, "etcd") == 0;
}

struct node *start_with_chosen_lock(struct cluster *cluster, size_t node_count)
{
    if (is_etcd_chosen() && strstr(cluster->settings, "[etcd]") == NULL) {
        if (chosen.dir == NULL) {
            CHECK(atexit(dispose_of_chosen) == 0);
            etcd_start(&chosen, cluster->sites != NULL ? HUB_IP : "127.0.0.1", 1);
        }
        etcd_serve(&chosen, cluster);
    }
    return cluster_start(cluster, node_count);
}

void check_chosen_lock(struct cluster *cluster)
{
    if (cluster->settings == chosen.settings && cluster->node_count > 1)
        (void)etcd_await_lock(&chosen, cluster);
}
