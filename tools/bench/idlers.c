#include "tools/bench/idlers.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/open_files.h"
#include "tools/bench/feed.h"
#include "tools/bench/lookout.h"

/* Their process */

static int watch_directory(struct cairn *client, const char *path, struct lookout **lookout,
                           struct cairn_error *err)
{
    uint64_t ignored_ns;

    *lookout = lookout_start(client, path);
    return lookout_await(*lookout, 0, &ignored_ns, err);
}

static int idle(const struct stage *stage, struct cairn *client, const struct tree *tree,
                struct cairn_error *err)
{
    struct lookout **all =
        (struct lookout **)must_calloc(stage->arguments->watchers, sizeof(void *));
    char path[TREE_PATH_SIZE];
    size_t count = 0;
    int rc = CAIRN_OK;

    while (rc == CAIRN_OK && count < stage->arguments->watchers) {
        (void)tree_path_of(tree, count, path);
        rc = watch_directory(client, path, &all[count++], err);
    }
    if (rc == CAIRN_OK) {
        (void)puts("watching");
        (void)fflush(stdout);
        while (getchar() != EOF)
            continue;
    }
    for (size_t i = 0; i < count; i++)
        lookout_stop(all[i]);
    for (size_t i = 0; i < count; i++)
        rc = lookout_finish(all[i], rc, err);
    free((void *)all);
    return rc;
}

int feed_watchers_run(const struct stage *stage, struct cairn_error *err)
{
    struct cairn *client;
    struct tree tree;

    open_files_raise_limit();
    TRY(stage_claim(stage, &tree, NULL, err));
    TRY(stage_run(stage, stage->caller, &tree, &mkdir_workload, stage->arguments->watchers, err));
    TRY(cairn_open(&stage->arguments->client.cairn, &client, err));
    int rc = idle(stage, client, &tree, err);
    cairn_close(client);
    return rc;
}

/* Its parent */

static int spawn(pid_t *pid, const struct arguments *arguments, int socket)
{
    const struct cairn_options *client = &arguments->client.cairn;
    char *watchers = must_format("%u", arguments->watchers);
    const char *options[][2] = {{"--watchers", watchers},     {"--path", arguments->root},
                                {"--config", client->config}, {"--endpoints", client->endpoints},
                                {"--user", client->user},     {"--read-from", client->read_from},
                                {"--cert", client->cert},     {"--key", client->key},
                                {"--ca", client->ca}};
    const char *argv[4 + 2 * COUNT_OF(options)] = {"cairn", "bench", "feed-watchers"};
    posix_spawn_file_actions_t actions;

    for (size_t i = 0, count = 3; i < COUNT_OF(options); i++) {
        if (options[i][1] != NULL) {
            argv[count++] = options[i][0];
            argv[count++] = options[i][1];
        }
    }
    CHECK(posix_spawn_file_actions_init(&actions) == 0 &&
          posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) == 0 &&
          posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO) == 0);
    int rc = posix_spawn(pid, "/proc/self/exe", &actions, NULL, (char *const *)argv, environ);
    (void)posix_spawn_file_actions_destroy(&actions);
    free(watchers);
    return rc;
}

int idlers_start(struct idlers *idlers, const struct arguments *arguments, struct cairn_error *err)
{
    int ends[2];
    char first;

    if (idlers->pid != 0)
        return CAIRN_OK;
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    idlers->socket = ends[0];
    bool is_spawned = spawn(&idlers->pid, arguments, ends[1]) == 0;
    close(ends[1]);
    if (is_spawned && read(idlers->socket, &first, 1) == 1)
        return CAIRN_OK;
    if (!is_spawned) {
        close(idlers->socket);
        *idlers = (struct idlers){0};
    }
    return error_set(err, CAIRN_IO, "the watchers could not start");
}

int idlers_stop(struct idlers *idlers, struct cairn_error *err)
{
    int status = 0;

    if (idlers->pid == 0)
        return CAIRN_OK;
    (void)shutdown(idlers->socket, SHUT_WR);
    CHECK(waitpid(idlers->pid, &status, 0) == idlers->pid);
    close(idlers->socket);
    *idlers = (struct idlers){0};
    return status == 0 ? CAIRN_OK : error_set(err, CAIRN_IO, "the watchers failed");
}
