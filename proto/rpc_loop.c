/* A loop is a completion queue, polled by the thread that uses it. */
#include <stdlib.h>

#include "base/signal_mask.h"
#include "proto/rpc_private.h"

void rpc_start_batch(grpc_call *call, const grpc_op *ops, size_t count,
                     struct rpc_completion *completion)
{
    CHECK(grpc_call_start_batch(call, ops, count, completion, NULL) == GRPC_CALL_OK);
}

gpr_timespec rpc_deadline_after(uint64_t timeout_ms)
{
    /* Not the present time, which grpc would round up to the next millisecond and wait for. */
    if (timeout_ms == 0)
        return gpr_inf_past(GPR_CLOCK_MONOTONIC);
    if (timeout_ms > UINT32_MAX)
        return gpr_inf_future(GPR_CLOCK_MONOTONIC);
    return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                        gpr_time_from_millis((int64_t)timeout_ms, GPR_TIMESPAN));
}

static void on_woken(struct rpc_completion *completion, bool ok)
{
    struct rpc_loop *loop = CONTAINER_OF(completion, struct rpc_loop, woken);

    (void)ok;
    /* An exchange, so that this thread sees what was written before the wakes that it absorbs. */
    (void)atomic_exchange(&loop->wake_pending, false);
}

/* The C API has no alarm, but an empty batch completes at once, on any call and from any thread. */
void rpc_loop_wake(struct rpc_loop *loop)
{
    if (!atomic_exchange(&loop->wake_pending, true))
        rpc_start_batch(loop->wake_call, NULL, 0, &loop->woken);
}

struct rpc_loop *rpc_loop_create(void)
{
    struct rpc_loop *loop = must_calloc(1, sizeof *loop);
    sigset_t before = signal_mask_all();

    rpc_configure_process();
    grpc_init();
    loop->queue = grpc_completion_queue_create_for_next(NULL);
    loop->wake_channel = grpc_lame_client_channel_create("wake", GRPC_STATUS_UNAVAILABLE, "");
    loop->wake_call = grpc_channel_create_call(loop->wake_channel, NULL, 0, loop->queue,
                                               grpc_slice_from_static_string("/wake"), NULL,
                                               rpc_deadline_after(UINT64_MAX), NULL);
    signal_mask_restore(&before); /* The first channel starts threads too, and keeps them. */
    loop->woken.run = on_woken;
    return loop;
}

static bool run_next(struct rpc_loop *loop, gpr_timespec deadline)
{
    grpc_event event = grpc_completion_queue_next(loop->queue, deadline, NULL);

    if (event.type != GRPC_OP_COMPLETE)
        return false;
    struct rpc_completion *completion = event.tag;
    completion->run(completion, event.success != 0);
    if (loop->scratch.used > 0)
        arena_reset(&loop->scratch);
    return true;
}

bool rpc_loop_poll(struct rpc_loop *loop, uint64_t timeout_ms)
{
    gpr_timespec deadline = rpc_deadline_after(timeout_ms);

    if (loop->doors != NULL)
        rpc_tend_doors(loop);
    if (loop->guarded != NULL)
        rpc_review_streams(loop);

    /* A completion that was queued while nobody polled leaves a kick behind. grpc spends its next
     * look at the sockets on that kick, and with no time to wait it takes only one look. */
    return run_next(loop, deadline) || (timeout_ms == 0 && run_next(loop, deadline));
}

void rpc_loop_destroy(struct rpc_loop *loop)
{
    grpc_call_unref(loop->wake_call);
    grpc_channel_destroy(loop->wake_channel);

    /* What was closed frees itself as its last operations complete. */
    loop->closing = true;
    grpc_completion_queue_shutdown(loop->queue);
    while (run_next(loop, rpc_deadline_after(UINT64_MAX)))
        continue;
    grpc_completion_queue_destroy(loop->queue);
    arena_free(&loop->scratch);
    free(loop);
    grpc_shutdown();
}
