/* The routers, given sockets and a clock. It belongs to one thread at a time. */
#ifndef CLIENT_ENGINE_H
#define CLIENT_ENGINE_H

#include "client/call.h"
#include "client/settings.h"

struct engine;

/* Borrows `settings`. */
struct engine *engine_create(const struct settings *settings);

/* No call may be left in it. Waits a moment for the session to end. */
void engine_destroy(struct engine *engine);

/* Takes a list of new calls, does all that needs no waiting, and returns the list of the calls that
 * have finished. Their outcomes last until the engine is next advanced or waits. A new call whose
 * outcome is already a failure comes straight back. */
struct call *engine_advance(struct engine *engine, struct call *calls);

/* The routes on which a new call would be acted on at once. On another it may as well wait for
 * engine_wait to return, which it will in good time. */
unsigned engine_eager_routes(const struct engine *engine);

/* Waits until there is a reason to advance. With `may_spin` it spends some CPU time on latency. */
void engine_wait(struct engine *engine, bool may_spin);

/* Ends the present or the next wait. Safe from any thread. */
void engine_wake(struct engine *engine);

const struct endpoint_list *engine_addresses(const struct engine *engine);

/* Sets all but `calls`, `outstanding` and `failures`. */
void engine_get_statistics(const struct engine *engine, struct cairn_statistics *statistics);

#endif
