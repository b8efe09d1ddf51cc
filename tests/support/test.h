/* cmocka, with the headers that it needs before it. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

/* Fails with the error's message unless `call` succeeds. */
#define assert_ok(call, err)                           \
    do {                                               \
        if ((call) != 0)                               \
            fail_msg("%s: %s", #call, (err)->message); \
    } while (0)

#define assert_contains(text, part)                          \
    do {                                                     \
        if (strstr(text, part) == NULL)                      \
            fail_msg("\"%s\" is not in \"%s\"", part, text); \
    } while (0)

#endif
