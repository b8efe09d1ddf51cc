/* A thread for each lane of jobs, and several for reads. */
#ifndef SERVER_IO_WORKERS_H
#define SERVER_IO_WORKERS_H

#include "server/io/host.h"

struct workers;

/* `wake` is called on a worker's thread when a job has run. */
struct workers *workers_start(size_t reader_count, void *context, void (*wake)(void *context));

/* Waits for the jobs that are running, forgets the others, and frees `workers`. */
void workers_stop(struct workers *workers);

void workers_submit(struct workers *workers, enum lane lane, struct job *job);

/* Calls `done` for each job that has run. On the loop. */
void workers_collect(struct workers *workers);

#endif
