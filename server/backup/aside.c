#include "server/backup/aside.h"

#include "base/signal_mask.h"

static void *run_thread(void *context)
{
    struct aside *aside = context;

    aside->result = aside->run(aside->context, &aside->error);
    return NULL;
}

void aside_start(struct aside *aside, void *context,
                 int (*run)(void *context, struct cairn_error *err))
{
    CHECK(!aside->is_running);
    *aside = (struct aside){.is_running = true, .run = run, .context = context};
    sigset_t before = signal_mask_all();
    CHECK(pthread_create(&aside->thread, NULL, run_thread, aside) == 0);
    signal_mask_restore(&before);
}

int aside_await(struct aside *aside, struct cairn_error *err)
{
    if (!aside->is_running)
        return 0;
    CHECK(pthread_join(aside->thread, NULL) == 0);
    aside->is_running = false;
    if (aside->result != 0)
        *err = aside->error;
    return aside->result;
}
