/* Linked into every test program: CAIRN_TEST_FILTER=NAME runs only the tests of that name, in which
 * `*` and `?` are wildcards. */
#include <stdlib.h>

#include "tests/support/test.h"

__attribute__((constructor)) static void filter_tests(void)
{
    cmocka_set_test_filter(getenv("CAIRN_TEST_FILTER"));
}
