/* Workloads that are shaped like an application's, or that are hard on a metadata service. None
 * relies on the order of calls in flight, so all suit Hadoop RPC too. */
#ifndef TOOLS_BENCH_PATTERNS_H
#define TOOLS_BENCH_PATTERNS_H

#include "tools/bench/workload.h"

#define JOB_TASKS 4
#define TASK_FILES 4

/* A task makes its directory and its files, and renames the directory. The job then renames each
 * file, deletes _temporary and makes _SUCCESS. */
#define TASK_CALLS (1 + TASK_FILES + 1)
#define JOB_CALLS (JOB_TASKS * (TASK_CALLS + TASK_FILES) + 2)

extern const struct workload read_heavy_workload, scattered_workload, deep_workload,
    job_commit_workload;

#endif
