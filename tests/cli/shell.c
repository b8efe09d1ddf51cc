#include "tests/cli/shell.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/random.h"
#include "tests/support/scratch.h"
#include "tests/support/test.h"

/* Below the ports that the kernel hands out by itself. */
#define LOWEST_PORT 20000
#define PORT_RANGES 200
#define PORTS_PER_RANGE 50

static bool is_free(unsigned port)
{
    const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    assert_true(fd >= 0);
    bool bound = bind(fd, (const struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return bound;
}

static unsigned find_free_ports(void)
{
    uint64_t seed = clock_now_ns();
    uint64_t first = random_below(&seed, PORT_RANGES);

    for (unsigned i = 0; i < PORT_RANGES; i++) {
        unsigned base = LOWEST_PORT + PORTS_PER_RANGE * ((first + i) % PORT_RANGES);
        unsigned count = 0;
        while (count < PORTS_PER_RANGE && is_free(base + count))
            count++;
        if (count == PORTS_PER_RANGE)
            return base;
    }
    fail_msg("there are no %d free ports in a row", PORTS_PER_RANGE);
    return 0;
}

static void export(const char *name, char *value)
{
    assert_int_equal(setenv(name, value, 1), 0);
    free(value);
}

int shell_setup(void **state)
{
    struct shell *shell = must_calloc(1, sizeof *shell);
    unsigned port = find_free_ports();

    shell->dir = scratch_create();
    export("PATH", must_format("%s:/usr/bin:/bin", BUILD_DIR));
    export("PORT", must_format("%u", port));
    export("CAIRN_ENDPOINTS",
           must_format("127.0.0.1:%u,127.0.0.1:%u,127.0.0.1:%u", port, port + 10, port + 20));
    export("MANUAL", must_strdup(SOURCE_DIR "/docs/command-line.md"));
    export("SOURCE", must_strdup(SOURCE_DIR));
    export("LC_ALL", must_strdup("C"));
    export("TZ", must_strdup("UTC"));
    unsetenv("CAIRN_CONFIG");
    *state = shell;
    return 0;
}

int shell_teardown(void **state)
{
    struct shell *shell = *state;
    int status = shell->dev != 0 ? stop_dev(shell, SIGINT) : 0;

    /* Not scratch_destroy alone, which cannot reach beyond PATH_MAX. */
    expect_output(shell, "chmod -R u+rwx . && rm -rf -- *", "");
    scratch_destroy(shell->dir);
    free(shell);
    return status;
}

/* Runs `script`, which it frees, with stdout going to `*output`. The process dies with ours. */
static pid_t spawn(const struct shell *shell, char *script, FILE **output)
{
    int ends[2];

    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && chdir(shell->dir) == 0 &&
            dup2(ends[1], STDOUT_FILENO) >= 0)
            execlp("bash", "bash", "-e", "-o", "pipefail", "-c", script, NULL);
        _exit(127);
    }
    close(ends[1]);
    free(script);
    *output = fdopen(ends[0], "r");
    assert_non_null(*output);
    return pid;
}

static int await_exit(pid_t pid)
{
    int status = 0;

    assert_int_equal(waitpid(pid, &status, 0), pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static const char *run(const struct shell *shell, const char *redirection, const char *line,
                       int expected_status, struct buffer *text)
{
    FILE *output = NULL;
    pid_t pid = spawn(shell, must_format("exec %s; umask 022\n%s", redirection, line), &output);

    while (!feof(output) && !ferror(output)) {
        uint8_t *end = buffer_reserve(text, KIB);
        buffer_end_at(text, end + fread(end, 1, KIB, output));
    }
    fclose(output);
    *buffer_reserve(text, 1) = '\0';
    int status = await_exit(pid);
    if (status != expected_status)
        fail_msg("`%s` exited with %d, not %d:\n%s", line, status, expected_status, text->data);
    return (const char *)text->data;
}

void expect_output(const struct shell *shell, const char *line, const char *output)
{
    struct buffer text = {0};
    const char *printed = run(shell, "2>&1", line, 0, &text);

    if (strcmp(printed, output) != 0)
        fail_msg("`%s` printed\n%s\nand not\n%s", line, printed, output);
    buffer_free(&text);
}

void expect_failure(const struct shell *shell, const char *line, int status, const char *message)
{
    struct buffer text = {0};
    const char *printed = run(shell, "2>&1 >/dev/null", line, status, &text);

    assert_contains(printed, message);
    buffer_free(&text);
}

void start_dev(struct shell *shell, const char *arguments)
{
    char line[256] = "";

    shell->dev =
        spawn(shell, must_format("exec cairn dev --dir dev %s", arguments), &shell->dev_output);
    assert_non_null(fgets(line, sizeof line, shell->dev_output));
    assert_memory_equal(line, "ready", strlen("ready"));
}

int stop_dev(struct shell *shell, int signal)
{
    pid_t pid = shell->dev;

    assert_true(pid > 0);
    shell->dev = 0;
    assert_int_equal(kill(pid, signal), 0);
    int status = await_exit(pid);
    fclose(shell->dev_output);
    return status;
}

int shell_setup_with_cluster(void **state)
{
    shell_setup(state);
    start_dev(*state, "--port $PORT");
    return 0;
}

void the_cluster_then_stops_cleanly(void **state)
{
    assert_int_equal(stop_dev(*state, SIGINT), 0);
}
