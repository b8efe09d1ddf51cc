#include "server/io/signals.h"

#include <signal.h>
#include <stddef.h>

static sigset_t stop_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

void signals_hold(void)
{
    sigset_t signals = stop_signals();

    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN); /* A closed stderr must not end the service. */
    signal(SIGXFSZ, SIG_IGN); /* The write then fails, with an error that names the file. */
}

int signals_await_stop(uint64_t timeout_ms)
{
    struct timespec timeout = {(time_t)(timeout_ms / 1000), (long)(timeout_ms % 1000 * 1000000)};
    sigset_t signals = stop_signals();

    int number = sigtimedwait(&signals, NULL, &timeout);
    return number > 0 ? number : 0;
}

bool signals_ask_to_stop(void)
{
    return signals_await_stop(0) != 0;
}
