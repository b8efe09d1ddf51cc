# shellcheck shell=bash
# Disk and memory with random names, and with real ones.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

measure() {
    new_cluster
    bench create --ops 1000000 --names random
    report_sizes "random names"
    new_cluster
    "$cairn" fs load /usr /usr
    report_sizes "/usr"
}
