/* Matching names against a shell pattern. */
#ifndef SERVER_OPERATIONS_PATTERN_H
#define SERVER_OPERATIONS_PATTERN_H

#include <locale.h>

#include "server/operations/call.h"

/* For one slice. */
struct pattern {
    struct call *call;
    struct bytes text; /* A NUL follows it. */
    int flags;
    bool is_ascii;
    locale_t utf8; /* Made when it is first needed. */
};

/* An empty pattern matches every name. Release it only if this succeeds. */
int pattern_open(struct pattern *pattern, struct call *call, ProtobufCBinaryData text,
                 bool ignores_case);
void pattern_close(struct pattern *pattern);

/* Spends the call's budget. */
bool pattern_matches(struct pattern *pattern, struct bytes name);

#endif
