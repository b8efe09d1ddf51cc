#include "tools/bench/lookout.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/check.h"
#include "base/clock.h"

struct lookout {
    struct cairn *client;
    char *path;
    pthread_t thread;

    pthread_mutex_t mutex; /* For all below. */
    pthread_cond_t changed;
    bool has_begun, must_stop, has_ended;
    uint64_t txid, arrival_ns; /* Of the last event. */
    struct cairn_error err;    /* Once it has ended. */
};

static enum cairn_answer note_batch(void *context, const struct cairn_changes *batch)
{
    struct lookout *lookout = context;
    uint64_t now_ns = clock_now_ns();

    pthread_mutex_lock(&lookout->mutex);
    lookout->has_begun = true;
    if (batch->count > 0) {
        lookout->txid = batch->events[batch->count - 1].txid;
        lookout->arrival_ns = now_ns;
    }
    bool must_stop = lookout->must_stop;
    pthread_cond_signal(&lookout->changed);
    pthread_mutex_unlock(&lookout->mutex);
    return must_stop ? CAIRN_STOP : CAIRN_GO_ON;
}

static void *run(void *context)
{
    struct lookout *lookout = context;
    struct cairn_watch_request request = {.path = lookout->path};

    (void)cairn_watch(lookout->client, &request, lookout, note_batch, &lookout->err);
    pthread_mutex_lock(&lookout->mutex);
    lookout->has_ended = true;
    pthread_cond_signal(&lookout->changed);
    pthread_mutex_unlock(&lookout->mutex);
    return NULL;
}

struct lookout *lookout_start(struct cairn *client, const char *path)
{
    struct lookout *lookout = must_malloc(sizeof *lookout);

    *lookout = (struct lookout){.client = client,
                                .path = must_strdup(path),
                                .mutex = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
    CHECK(pthread_create(&lookout->thread, NULL, run, lookout) == 0);
    pthread_mutex_lock(&lookout->mutex);
    while (!lookout->has_begun && !lookout->has_ended)
        pthread_cond_wait(&lookout->changed, &lookout->mutex);
    pthread_mutex_unlock(&lookout->mutex);
    return lookout;
}

int lookout_await(struct lookout *lookout, uint64_t txid, uint64_t *arrival_ns,
                  struct cairn_error *err)
{
    pthread_mutex_lock(&lookout->mutex);
    while (!lookout->has_ended && !(lookout->has_begun && lookout->txid >= txid))
        pthread_cond_wait(&lookout->changed, &lookout->mutex);
    *arrival_ns = lookout->arrival_ns;
    *err = lookout->has_ended ? lookout->err : (struct cairn_error){.code = CAIRN_OK};
    pthread_mutex_unlock(&lookout->mutex);
    return (int)err->code;
}

void lookout_stop(struct lookout *lookout)
{
    pthread_mutex_lock(&lookout->mutex);
    lookout->must_stop = true;
    pthread_mutex_unlock(&lookout->mutex);
}

int lookout_finish(struct lookout *lookout, int rc, struct cairn_error *err)
{
    lookout_stop(lookout);
    CHECK(pthread_join(lookout->thread, NULL) == 0);
    if (rc == CAIRN_OK) {
        *err = lookout->err;
        rc = (int)err->code;
    }
    pthread_cond_destroy(&lookout->changed);
    pthread_mutex_destroy(&lookout->mutex);
    free(lookout->path);
    free(lookout);
    return rc;
}
