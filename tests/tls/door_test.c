/* A crowd at a TLS port. */
#include <arpa/inet.h>
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/cli/shell.h"
#include "tests/proto/caller.h"
#include "tests/proto/port.h"

#define CROWD 100

static size_t count_open_files(void)
{
    DIR *dir = opendir("/proc/self/fd");
    size_t count = 0;

    assert_non_null(dir);
    while (readdir(dir) != NULL)
        count++;
    closedir(dir);
    return count;
}

static int connect_to(const struct port *port)
{
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons(port->number),
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    assert_int_equal(connect(fd, (const struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

static struct tls *open_node(const struct shell *shell)
{
    static struct config config;
    char *path = must_format("%s/cluster/hosts/n1/cluster.ini", shell->dir);
    struct cairn_error err;
    struct tls *tls;

    expect_output(shell, "cairn init 127.0.0.1 >/dev/null", "");
    assert_ok(config_load(&config, path, &err), &err);
    assert_ok(tls_open_node(&config, 0, &tls, &err), &err);
    free(path);
    return tls;
}

static void a_crowd_gets_in_a_few_at_a_time(void **state)
{
    struct port port = port_reserve();
    struct rpc_loop *loop = rpc_loop_create();
    const struct rpc_server_options options = {.address = port.address, .tls = open_node(*state)};
    struct rpc_server *server;
    struct cairn_error err;
    int crowd[CROWD];

    assert_ok(rpc_server_start(loop, &options, &server, &err), &err);
    for (size_t i = 0; i < CROWD; i++)
        crowd[i] = connect_to(&port);
    size_t before = count_open_files();
    (void)rpc_loop_poll(loop, 0);
    assert_in_range(count_open_files() - before, 1, CROWD / 4);
    /* Though those before them never say a word. */
    POLL_UNTIL(loop, count_open_files() >= before + CROWD);

    for (size_t i = 0; i < CROWD; i++)
        close(crowd[i]);
    rpc_server_stop(server);
    rpc_loop_destroy(loop);
    tls_close(options.tls);
    port_release(&port);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_crowd_gets_in_a_few_at_a_time, shell_setup,
                                        shell_teardown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
