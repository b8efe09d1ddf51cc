# shellcheck shell=bash
# The change feed and mirrors.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

# As in feed-history, later writes push the events out of the node's memory.
history_as_json() {
    local txid started events
    new_cluster
    txid=$(latest_txid)
    "$cairn" bench create --ops 1000000 >/dev/null
    "$cairn" bench create --ops 500000 --path /elsewhere >/dev/null
    started=$(date +%s%N)
    events=$("$cairn" watch /cairn-bench --from "$txid" --once --json | wc -l)
    printf '%-42s%d lines/s\n' "cairn watch --json" \
        $((events * 1000000000 / ($(date +%s%N) - started)))
}

# Each round has a new cluster, so that its checkpoints fall alike. The order cancels a drift out.
cost_of_watchers() {
    local kind
    for kind in unwatched watched watched unwatched unwatched watched watched unwatched; do
        new_cluster
        [[ $kind == unwatched ]] || hold "$cairn" bench feed-watchers
        record_creates "$kind-serial" --seconds 4 --depth 1
        record_creates "$kind" --seconds 8
        [[ $kind == unwatched ]] || release
    done
    report_loss "1,000 idle watchers, pipelined" unwatched watched
    report_loss "1,000 idle watchers, one at a time" unwatched-serial watched-serial
}

# Its runs have fixed lengths too.
measure() {
    local delays='.[] | "\(.phase): p50 \(.p50_us) us  p99 \(.p99_us) us"'

    new_cluster
    bench feed-history
    history_as_json

    new_cluster
    bench_phases "$delays" feed-delay --seconds 5
    bench_phases "$delays" feed-delay --seconds 5 --read-from "$(standby_address)"
    cost_of_watchers

    new_cluster
    start_named_cluster target $((port + 100))
    bench_phases '.[] | "\(.phase): \(.entries_per_second)/s"' \
        mirror --files 500000 --to "$dir/target/cluster.ini"
}
