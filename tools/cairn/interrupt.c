#include "tools/cairn/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/check.h"

#define GRACE_SECONDS 10

/* A handler can reach nothing but globals, and may run on any thread. */
static atomic_bool ends_well, is_held;
static atomic_int pending;

static void end_process(void)
{
    if (ends_well)
        _exit(0);
    (void)signal(pending, SIG_DFL);
    (void)raise(pending);
}

static void on_signal(int number)
{
    int none = 0;

    if (atomic_compare_exchange_strong(&pending, &none, number) && is_held)
        alarm(GRACE_SECONDS);
    else
        end_process();
}

void interrupt_catch(bool is_usual_end)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

    ends_well = is_usual_end;
    CHECK(sigaction(SIGINT, &action, NULL) == 0 && sigaction(SIGTERM, &action, NULL) == 0 &&
          sigaction(SIGALRM, &action, NULL) == 0);
}

void interrupt_hold(void)
{
    is_held = true;
}

bool interrupt_is_pending(void)
{
    return pending != 0;
}

void interrupt_release(void)
{
    is_held = false;
    if (pending != 0)
        end_process();
}
