# shellcheck shell=bash
# Latency at a fixed rate, half of the peak, while each node checkpoints and scrubs.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

at_rate() {
    bench_phases '.[] | "p50 \(.p50_us) us  p99 \(.p99_us) us  p99.9 \(.p999_us) us"' \
        "$1" --seconds "$seconds" --rate "$2"
}

at_half_of_peak() {
    local peak
    peak=$("$cairn" bench "$1" --seconds 5 --json 2>/dev/null | jq .ops_per_second)
    at_rate "$1" $((peak / 2))
}

measure() {
    local operation
    for nodes in 3 1; do
        echo "nodes: $nodes"
        new_cluster
        at_rate create 1000 # With next to no load, this shows the machine's own stalls.
        stop_cluster
        printf '\n[checkpoint]\nperiod = 5s\n\n[scrub]\nperiod = 5s\n' >>"$CAIRN_CONFIG"
        start_cluster
        for operation in stat read-heavy create; do
            at_half_of_peak "$operation"
        done
        printf '  n1 wrote %d images\n' "$(grep -c 'verified an image' "$dir/cluster/n1/server.log")"
    done
}
