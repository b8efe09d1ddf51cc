# shellcheck shell=bash
# Disk and memory with 10,000,000 files, and the time to restart.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

# Every process is killed under load, so the restart has a tail of the log to apply.
measure() {
    new_cluster
    bench create --ops 10000000
    report_sizes "benchmark names"
    "$cairn" bench create --ops 500000 >/dev/null
    kill_cluster
    report_restart
}
