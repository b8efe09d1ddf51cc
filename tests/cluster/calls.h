/* libcairn's calls in one line each. The arguments after `result` initialise the request. */
#ifndef TESTS_CLUSTER_CALLS_H
#define TESTS_CLUSTER_CALLS_H

#include "cairn.h"
#include "tests/support/test.h"

#define CALL(client, err, name, result, ...) \
    cairn_##name(client, &(struct cairn_##name##_request){__VA_ARGS__}, result, err)

#define expect_call(expected, client, name, result, ...)                                     \
    do {                                                                                     \
        struct cairn_error err_;                                                             \
        if (CALL(client, &err_, name, result, __VA_ARGS__) != (expected))                    \
            fail_msg("%s gave %s, not %s: %s", #name, cairn_code_name(err_.code), #expected, \
                     err_.message);                                                          \
    } while (0)

#define must_call(...) expect_call(CAIRN_OK, __VA_ARGS__)

#endif
