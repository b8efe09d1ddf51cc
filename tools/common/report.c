#include "tools/common/report.h"

#include <stdarg.h>
#include <stdio.h>

#include "proto/frozen.h"

/* Any other code is a refusal whose message says it all. */
static const struct consequence {
    enum cairn_code code;
    enum exit_status status;
    const char *next_step;
} consequences[] = {
    {CAIRN_NOT_ACTIVE, EXIT_UNREACHABLE,
     "check that each node's server and controller are running"},
    {CAIRN_NOT_FORMATTED, EXIT_UNREACHABLE, NULL},
    {CAIRN_UNAVAILABLE, EXIT_UNREACHABLE,
     "check that the cluster is running (`cairn dev` starts a local one), and that --config or "
     "--endpoints names it"},
    {CAIRN_NO_SPACE, EXIT_REFUSED,
     "make room on the disks that `cairn admin status` calls full; writes resume by themselves"},
    {CAIRN_OUTCOME_UNKNOWN, EXIT_UNREACHABLE,
     "the change may have been made; look with `cairn fs stat` before you repeat it"},
    {CAIRN_UNKNOWN_SESSION, EXIT_UNREACHABLE,
     "the change may have been made; look with `cairn fs stat` before you repeat it"},
    {CAIRN_DAMAGED, EXIT_REFUSED,
     "a damaged node repairs itself; see its log, and then run `cairn admin verify`"},
    {CAIRN_UNSUPPORTED, EXIT_REFUSED, "`cairn admin status --json` shows each node's version"},
    {CAIRN_QUOTA_EXCEEDED, EXIT_REFUSED,
     "`cairn fs quota get DIR` shows the limits, and the superuser can raise them"},
    {CAIRN_LEASE_HELD, EXIT_REFUSED,
     "wait for the writer, or if it is gone end its lease with `cairn fs recover PATH`"},
    {CAIRN_LEASE_EXPIRED, EXIT_REFUSED,
     "the file may have changed since; `cairn fs open --append PATH` takes a new lease"},
    {CAIRN_NO_XATTR, EXIT_REFUSED, "`cairn fs getfattr PATH` lists its attributes"},
    {CAIRN_READ_ONLY, EXIT_REFUSED,
     "change the original, or see `cairn fs snapshot restore`, `cairn fs snapshot delete` and "
     "`cairn mirror promote`"},
    {CAIRN_HAS_SNAPSHOTS, EXIT_REFUSED, "delete them first; see `cairn fs snapshot list DIR`"},
    {CAIRN_CONDITION_FAILED, EXIT_REFUSED,
     "nothing was changed; look again with `cairn fs stat`, and send a new transaction"},
};

static struct consequence consequence_of(enum cairn_code code)
{
    for (size_t i = 0; i < COUNT_OF(consequences); i++)
        if (consequences[i].code == code)
            return consequences[i];
    return (struct consequence){code, EXIT_REFUSED, NULL};
}

enum exit_status exit_status_of(enum cairn_code code)
{
    return consequence_of(code).status;
}

int report(enum exit_status status, const char *format, ...)
{
    char message[2 * CAIRN_MESSAGE_SIZE];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    fflush(stdout); /* Keeps the order where both streams go to one place. */
    fprintf(stderr, "cairn: %s\n", message);
    return (int)status;
}

int report_with_next_step(const struct cairn_error *err, const char *next_step)
{
    return report(exit_status_of(err->code), "%s\n  next: %s", err->message, next_step);
}

int report_error(const struct cairn_error *err)
{
    struct consequence consequence = consequence_of(err->code);

    if (err->reason == CAIRN_NOT_REPLICATED)
        consequence.next_step = "start the DataNodes, or wait for their reports; `cairn admin "
                                "datanodes` lists those that have been heard";
    if (consequence.next_step == NULL || error_says_frozen(err))
        return report(consequence.status, "%s", err->message);
    return report_with_next_step(err, consequence.next_step);
}

int report_local_error(const struct cairn_error *err)
{
    return report(err->code == CAIRN_INVALID_ARGUMENT ? EXIT_USAGE : EXIT_REFUSED, "%s",
                  err->message);
}
