# shellcheck shell=bash
# Sourced by the scripts beside it: runs commands in the background, some at a time.

running_jobs=0
jobs_status=0

await_job() {
    wait -n || jobs_status=1
    running_jobs=$((running_jobs - 1))
}

# start_job LIMIT COMMAND...: first waits until fewer than LIMIT are running.
start_job() {
    ((running_jobs < $1)) || await_job
    "${@:2}" &
    running_jobs=$((running_jobs + 1))
}

# Fails if any has failed.
finish_jobs() {
    while ((running_jobs > 0)); do
        await_job
    done
    return "$jobs_status"
}
