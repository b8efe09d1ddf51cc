# shellcheck shell=bash
# The rates and latencies of the basic operations, through libcairn.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

measure() {
    local operation
    for operation in create mkdir; do
        new_cluster
        bench "$operation" --seconds "$seconds"
    done
    new_cluster
    bench stat --seconds "$seconds"
    bench stat --seconds "$seconds" --depth 1
    bench stat --seconds "$seconds" --unary
    bench create --seconds "$seconds" --depth 1
    for operation in list mixed rename delete; do
        bench "$operation" --seconds "$seconds"
    done
}
