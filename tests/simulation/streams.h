/* Clients' streams to nodes. Each keeps its order, and may be slow, stall or break. What a client
 * sent before it closed one may still arrive. */
#ifndef TESTS_SIMULATION_STREAMS_H
#define TESTS_SIMULATION_STREAMS_H

#include "tests/server/requests.h"

struct machine;
struct simulation;
struct stream;

/* Sees each reply as it leaves the node, whether or not it will arrive. */
typedef void witness_fn(void *context, const Pb__Reply *reply);

/* The client's end. `witness` may be NULL; its context must last as long as the simulation. */

struct stream *stream_open(struct simulation *simulation, int node, witness_fn *witness,
                           void *context);
void stream_send(struct stream *stream, struct bytes batch);
void stream_send_batch(struct stream *stream, const Pb__Batch *batch);

/* The client has stopped reading, or reads again. The server learns of it in its next turn. */
void stream_set_congested(struct stream *stream, bool is_congested);

/* The next replies that have arrived, in the trial's arena, or NULL. */
const Pb__Replies *stream_take(struct stream *stream);
bool stream_is_broken(const struct stream *stream);
void stream_close(struct stream *stream);

/* The server's end */

/* Submits what has arrived, or refuses it if the server is down. */
void streams_serve(struct machine *machine);

/* The server is stopping. */
void streams_hang_up(struct machine *machine, bool loses_power);

/* Faults, to all streams of one machine */

void streams_break(struct machine *machine);

/* Could a request yet arrive that its client has given up? One that follows the feed is none. */
bool streams_have_strays(const struct simulation *simulation);

void streams_free(struct simulation *simulation);

#endif
