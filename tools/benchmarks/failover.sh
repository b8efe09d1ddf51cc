# shellcheck shell=bash
# The longest gap that a writer sees when the active dies, freezes or hands over.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

active_pid() {
    local id
    id=$("$cairn" admin status --json | jq -r '.members[] | select(.role == "active") | .id')
    cat "$dir/cluster/$id/server.pid"
}

measure() {
    local signal pid bench_pid
    for signal in KILL STOP; do
        new_cluster
        pid=$(active_pid)
        printf '%s: ' "$signal"
        bench failover --watch --seconds 5 &
        bench_pid=$!
        sleep 2
        kill "-$signal" "$pid"
        wait "$bench_pid"
        [[ $signal == KILL ]] || kill -CONT "$pid"
    done
    new_cluster
    bench failover --seconds "$seconds"
}
