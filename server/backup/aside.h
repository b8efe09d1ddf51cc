/* A piece of offline work on a thread of its own, while the caller gets on with the next. */
#ifndef SERVER_BACKUP_ASIDE_H
#define SERVER_BACKUP_ASIDE_H

#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

/* All zeros is an idle one. It must not move while it runs. */
struct aside {
    bool is_running;
    pthread_t thread;
    int (*run)(void *context, struct cairn_error *err);
    void *context;
    int result;
    struct cairn_error error;
};

/* It must be idle. What `run` uses is its own until aside_await. */
void aside_start(struct aside *aside, void *context,
                 int (*run)(void *context, struct cairn_error *err));

/* Returns the result, or 0 if it was idle. */
int aside_await(struct aside *aside, struct cairn_error *err);

#endif
