/* The HTTP port's side of a loop that is slow, stuck or stopping, and the probes' judgement. */
#include <unistd.h>

#include "base/clock.h"
#include "proto/message.h"
#include "server/http/visit.h"
#include "tests/support/test.h"

static const struct desk_rules rules = {.starts_per_step = 2,
                                        .finish_within_ms = ERRAND_PATIENCE_MS};

/* An errand that ends only when it must, and the thread that waits for it. */
struct visitor {
    struct errand errand;
    struct desk *desk;
    pthread_t thread;
    unsigned runs;
    int result;
    struct cairn_error err;
};

static bool linger(struct errand *errand, const struct premises *premises, bool is_late)
{
    (void)premises;
    CONTAINER_OF(errand, struct visitor, errand)->runs++;
    return is_late;
}

static void *wait_at_desk(void *context)
{
    struct visitor *visitor = context;

    visitor->result = desk_run(visitor->desk, &visitor->errand, &visitor->err);
    return NULL;
}

static void arrive(struct visitor *visitor, struct desk *desk)
{
    *visitor = (struct visitor){.errand.run = linger, .desk = desk};
    assert_int_equal(pthread_create(&visitor->thread, NULL, wait_at_desk, visitor), 0);
}

static int await_result(struct visitor *visitor)
{
    assert_int_equal(pthread_join(visitor->thread, NULL), 0);
    return visitor->result;
}

static void step_until_started(struct desk *desk, const struct visitor *visitor)
{
    for (unsigned ms = 0; visitor->runs == 0; ms++) {
        assert_in_range(ms, 0, 10 * ERRAND_PATIENCE_MS);
        (void)usleep(1000);
        desk_step(desk, (struct premises){0});
    }
}

static void a_thread_gives_up_on_a_stuck_loop_unless_its_errand_has_started(void **state)
{
    struct visitor started;
    struct visitor waiting;
    struct desk desk;

    (void)state;
    desk_init(&desk, rules);
    desk_step(&desk, (struct premises){0});
    arrive(&started, &desk);
    step_until_started(&desk, &started);
    arrive(&waiting, &desk);
    assert_int_equal(await_result(&waiting), CAIRN_UNAVAILABLE);
    assert_string_equal(waiting.err.message, "the node is too busy to answer, or stuck");

    while (clock_now_ms() < started.errand.deadline_ms)
        (void)usleep(1000);
    desk_step(&desk, (struct premises){0});
    assert_null(desk.started);
    assert_int_equal(await_result(&started), 0);
    assert_int_equal(waiting.runs, 0);
    desk_free(&desk);
}

static void closing_releases_every_thread(void **state)
{
    struct visitor visitors[3];
    struct desk desk;

    (void)state;
    desk_init(&desk, rules);
    desk_step(&desk, (struct premises){0});
    arrive(&visitors[0], &desk);
    step_until_started(&desk, &visitors[0]);
    arrive(&visitors[1], &desk);
    desk_close(&desk);
    arrive(&visitors[2], &desk);

    assert_int_equal(await_result(&visitors[0]), 0);
    assert_int_equal(await_result(&visitors[1]), CAIRN_UNAVAILABLE);
    assert_int_equal(await_result(&visitors[2]), CAIRN_UNAVAILABLE);
    assert_string_equal(visitors[2].err.message, "the node is stopping");
    desk_free(&desk);
}

static void post(void *semaphore)
{
    (void)sem_post(semaphore);
}

static void an_errand_can_wake_the_loop_and_starts_in_its_next_step(void **state)
{
    struct visitor visitor;
    struct desk desk;
    sem_t woken;

    (void)state;
    assert_int_equal(sem_init(&woken, false, 0), 0);
    desk_init(&desk, (struct desk_rules){1, 0, post, &woken});
    assert_false(desk_step(&desk, (struct premises){0}));
    arrive(&visitor, &desk);
    assert_int_equal(sem_wait(&woken), 0);
    assert_true(desk_step(&desk, (struct premises){0}));
    assert_int_equal(await_result(&visitor), 0);
    desk_free(&desk);
    sem_destroy(&woken);
}

static void a_loop_that_is_stuck_for_a_minute_is_not_alive(void **state)
{
    struct desk desk = {.stepped_ms = clock_now_ms() - 61000};
    struct cairn_error err;

    (void)state;
    assert_int_equal(probe_live(&(struct visit){.desk = &desk}, &err), CAIRN_UNAVAILABLE);
    assert_non_null(strstr(err.message, "stuck for"));
}

static void a_standby_is_ready_only_when_it_has_caught_up_and_is_in_no_doubt(void **state)
{
    const char *behind = "the node is catching up with the active";
    Pb__Member other = {.id = string_to_pb("n1"), .lag_txids = 5000000};
    Pb__Member self = {.id = string_to_pb("n2"), .has_joined = true, .lag_txids = 60000};
    Pb__NodeStatus status = {.id = self.id,
                             .role = PB__ROLE__STANDBY,
                             .active_id = string_to_pb("n3"),
                             .members = (Pb__Member *[]){&other, &self},
                             .n_members = 2,
                             .applied_txid = 1000,
                             .last_log_txid = 41000};

    (void)state;
    assert_null(probe_objection(&status));
    status.last_log_txid++;
    assert_string_equal(probe_objection(&status), behind);
    self.lag_txids = 0;
    status.in_dispute = true;
    assert_string_equal(probe_objection(&status),
                        "the node's namespace differs from another node's");
    status.role = PB__ROLE__REBUILDING;
    assert_string_equal(probe_objection(&status), behind);
    status.role = PB__ROLE__REMOVED;
    assert_string_equal(probe_objection(&status), "the node has been removed from the cluster");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_gives_up_on_a_stuck_loop_unless_its_errand_has_started),
        cmocka_unit_test(closing_releases_every_thread),
        cmocka_unit_test(an_errand_can_wake_the_loop_and_starts_in_its_next_step),
        cmocka_unit_test(a_loop_that_is_stuck_for_a_minute_is_not_alive),
        cmocka_unit_test(a_standby_is_ready_only_when_it_has_caught_up_and_is_in_no_doubt),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
