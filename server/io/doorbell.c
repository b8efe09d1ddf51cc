#include "server/io/doorbell.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/signal_mask.h"

struct doorbell {
    int watched, epoll, stop;
    atomic_bool is_armed;
    void (*ring)(void *context);
    void *context;
    pthread_t thread;
};

static void *watch(void *argument)
{
    struct doorbell *bell = argument;
    struct epoll_event event;

    for (;;) {
        if (epoll_wait(bell->epoll, &event, 1, -1) != 1)
            continue;
        if (event.data.fd == bell->stop)
            return NULL;
        atomic_store(&bell->is_armed, false);
        bell->ring(bell->context);
    }
}

static bool control(const struct doorbell *bell, int operation, int fd, uint32_t events)
{
    return epoll_ctl(bell->epoll, operation, fd, &(struct epoll_event){events, {.fd = fd}}) == 0;
}

static void release(struct doorbell *bell)
{
    (void)close(bell->epoll);
    (void)close(bell->stop);
    free(bell);
}

int doorbell_open(int fd, void (*ring)(void *context), void *context, struct doorbell **opened,
                  struct cairn_error *err)
{
    struct doorbell *bell = must_malloc(sizeof *bell);

    *bell = (struct doorbell){.watched = fd,
                              .epoll = epoll_create1(EPOLL_CLOEXEC),
                              .stop = eventfd(0, EFD_CLOEXEC),
                              .ring = ring,
                              .context = context};
    if (!control(bell, EPOLL_CTL_ADD, bell->stop, EPOLLIN) ||
        !control(bell, EPOLL_CTL_ADD, fd, EPOLLONESHOT)) {
        int rc = error_from_errno(err, "cannot watch a port");
        release(bell);
        return rc;
    }
    sigset_t signals = signal_mask_all();
    CHECK(pthread_create(&bell->thread, NULL, watch, bell) == 0);
    signal_mask_restore(&signals);
    pthread_setname_np(bell->thread, "doorbell");
    *opened = bell;
    return 0;
}

void doorbell_close(struct doorbell *bell)
{
    CHECK(eventfd_write(bell->stop, 1) == 0);
    pthread_join(bell->thread, NULL);
    release(bell);
}

void doorbell_arm(struct doorbell *bell)
{
    if (!atomic_exchange(&bell->is_armed, true))
        CHECK(control(bell, EPOLL_CTL_MOD, bell->watched, EPOLLIN | EPOLLONESHOT));
}

bool doorbell_is_armed(const struct doorbell *bell)
{
    return atomic_load(&bell->is_armed);
}
