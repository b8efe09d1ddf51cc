/* How the library's operations reach the engine from any thread. */
#ifndef CLIENT_CLIENT_H
#define CLIENT_CLIENT_H

#include "client/call.h"
#include "client/endpoint.h"
#include "client/results.h"
#include "client/settings.h"

/* Where a call's outcome goes: to `done` if that is set, and otherwise to the last four. */
struct receiver {
    const struct result_type *type;
    any_fn *done;
    void *context;
    void *result;
    struct arena *arena; /* For what the result points to. NULL if it has no pointers. */
    struct cairn_error *err;
    const char **server; /* If set: gets the address that answered, or NULL. It is the client's. */
};

struct task {
    Pb__Request__OperationCase operation;
    enum route route;
    const ProtobufCMessage *body;
    const char *address; /* These two with ROUTE_NODE. */
    uint64_t timeout_ms;
    struct receiver receiver;
};

/* Starts a task whose receiver has a callback. Nothing that it points to is kept. */
void client_start(struct cairn *client, const struct task *task);

/* Runs one or more tasks that have no callbacks, all at once, and waits. Each `err` gets a code. */
void client_run(struct cairn *client, const struct task *tasks, size_t count);

/* Fails if this thread is running a callback, and so must not block. */
int client_check_may_block(struct cairn *client, struct cairn_error *err);

const struct settings *client_settings(const struct cairn *client);
uint64_t client_timeout_ms(const struct cairn *client);

/* The endpoints, and the members that calls have come across. */
void client_get_addresses(struct cairn *client, struct endpoint_list *addresses);

#endif
