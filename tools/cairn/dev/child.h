/* A server or controller that `cairn dev` runs. It dies with us, however we end. */
#ifndef TOOLS_CAIRN_DEV_CHILD_H
#define TOOLS_CAIRN_DEV_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct child {
    const char *command; /* "server" or "controller" */
    const char *node_id;
    char *log_path;
    char *pid_path;
    off_t log_start; /* Where this run's lines begin. */
    pid_t pid;       /* 0 unless it runs. */
    int wait_status;
};

/* Runs this executable as `cairn COMMAND --config CONFIG_PATH --node ID`, with its log and pid file
 * in DIR/ID/. Call it while we have one thread, and child_free afterwards even if it fails. */
int child_start(struct child *child, const char *dir, const char *config_path,
                struct cairn_error *err);
void child_free(struct child *child);

/* Has it ended since the last call? Does not wait. */
bool child_reap(struct child *child);

/* Of a child that has ended: did it do so as SIGTERM asks? */
bool child_ended_well(const struct child *child);

/* Puts how it ended in `err`, with the last line that it logged. Returns CAIRN_IO. */
int child_describe_end(const struct child *child, struct cairn_error *err);

/* Does this very process listen at the TCP port? An answer from the port could be another's. */
bool child_listens(const struct child *child, uint16_t port);

#endif
