# shellcheck shell=bash
# Disk and memory with 10,000,000 files, and the time to restart.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

# Every process is killed under load, so the restart has a tail of the log to apply.
measure() {
    local pids started
    new_cluster
    bench create --ops 10000000
    report_sizes "benchmark names"
    "$cairn" bench create --ops 500000 >/dev/null
    mapfile -t pids < <(cat "$dir"/cluster/*/*.pid)
    kill -KILL "${pids[@]}"
    stop_cluster
    started=$(date +%s%N)
    start_cluster
    "$cairn" fs stat /cairn-bench >/dev/null
    printf '%-42s%d ms\n' "restart to first answer" $((($(date +%s%N) - started) / 1000000))
}
