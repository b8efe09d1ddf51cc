/* The clock that leases rest on, on a host whose clocks the test moves. */
#include <time.h>

#include "base/clock.h"
#include "tests/support/test.h"

/* The linker sends Cairn's calls of clock_gettime here. */
int read_moved_clock(clockid_t clock, struct timespec *now) __asm__("__wrap_clock_gettime");

static time_t awake_s = 100, suspended_s, boot_date_s = 1700000000;

int read_moved_clock(clockid_t clock, struct timespec *now)
{
    *now = (struct timespec){.tv_sec = awake_s};
    if (clock == CLOCK_BOOTTIME || clock == CLOCK_REALTIME)
        now->tv_sec += suspended_s;
    if (clock == CLOCK_REALTIME)
        now->tv_sec += boot_date_s;
    return 0;
}

static void time_runs_on_in_suspend_and_ignores_the_date(void **state)
{
    uint64_t start_ms = clock_now_ms();
    uint64_t start_wall_ms = clock_wall_ms();

    (void)state;
    awake_s += 1;
    suspended_s += 60;
    boot_date_s -= 3600;
    assert_int_equal(clock_now_ms(), start_ms + 61000);
    assert_int_equal(clock_wall_ms(), start_wall_ms + 61000 - 3600000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_runs_on_in_suspend_and_ignores_the_date),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
