/* `cairn bench connections`: many clients, each with a connection, a stream and a session. They
 * write once, are idle until the standard input ends, and write again on the same connection. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/open_files.h"
#include "tools/bench/sharing.h"
#include "tools/bench/summary.h"

struct member {
    struct cairn *client;
    uint64_t opened; /* Connections, as of its last write. */
};

static int write_once(struct member *member, const char *directory, struct measurement *measurement,
                      struct cairn_error *err)
{
    uint64_t start_ns = clock_now_ns();
    struct cairn_statistics statistics;

    TRY(cairn_mkdir(member->client, &(struct cairn_mkdir_request){.path = directory}, NULL, err));
    (void)measurement_add(measurement, start_ns, 0);
    cairn_get_statistics(member->client, &statistics);
    if (member->opened != 0 && statistics.pool.opened != member->opened)
        return error_set(err, CAIRN_UNAVAILABLE, "a connection was not held");
    member->opened = statistics.pool.opened;
    return CAIRN_OK;
}

static int write_with_all(const struct arguments *arguments, struct member *members,
                          struct summary summary, struct cairn_error *err)
{
    for (size_t i = 0; i < arguments->connections; i++)
        TRY(write_once(&members[i], summary.directory, &summary.measurement, err));
    summary_print(&summary, arguments);
    return CAIRN_OK;
}

static int hold(const struct arguments *arguments, struct member *members, const char *directory,
                struct cairn_error *err)
{
    for (size_t i = 0; i < arguments->connections; i++)
        TRY(cairn_open(&arguments->client.cairn, &members[i].client, err));
    TRY(write_with_all(arguments, members,
                       (struct summary){.directory = directory, .phase = "connect"}, err));
    stage_hold();
    return write_with_all(arguments, members,
                          (struct summary){.directory = directory, .phase = "again"}, err);
}

int connections_run(const struct stage *stage, struct cairn_error *err)
{
    const struct arguments *arguments = stage->arguments;
    struct tree tree;

    open_files_raise_limit();
    TRY(stage_claim(stage, &tree, NULL, err));
    struct member *members = must_calloc(arguments->connections, sizeof *members);
    int rc = hold(arguments, members, tree.base, err);
    for (size_t i = 0; i < arguments->connections; i++)
        cairn_close(members[i].client);
    free(members);
    return rc;
}
