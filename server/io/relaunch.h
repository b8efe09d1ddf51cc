/* Starting this process afresh: the same program, arguments and process id, and none of its memory.
 * Whatever supervises it sees no exit. */
#ifndef SERVER_IO_RELAUNCH_H
#define SERVER_IO_RELAUNCH_H

/* Call it first, on the main thread. */
void relaunch_prepare(void);

/* Returns only if it fails. Safe in a signal handler, and on any thread. */
void relaunch(void);

#endif
