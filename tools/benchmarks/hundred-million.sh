# shellcheck shell=bash
# One node with 100,000,000 files, from a warm page cache and a cold one. It needs 20 GB of disk.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

files=${FILES:-100000000}
nodes=1
store=$dir/cluster/n1/data/store.mdb

# watch_memory PID: prints the server's own memory in KiB, ten times a second.
watch_memory() {
    while grep --no-messages '^RssAnon' "/proc/$1/status"; do sleep 0.1; done | tr -dc '0-9\n'
}

report_checkpoint() {
    "$cairn" fs touch /changed
    printf '%-42s%s files/s\n' "checkpoint" "$(rate_of "$files" "$cairn" admin checkpoint --timeout 3600)"
}

# A first run brings the rows into the page cache, and into the server's page tables.
warm_rates() {
    "$cairn" bench stat --files "$1" --seconds "$2" &>/dev/null
    bench stat --files "$1" --seconds 5
    bench stat --files "$1" --seconds 5 --clients 2
    bench create --seconds 5
}

drop_page_cache() {
    sync "$store"
    dd if="$store" iflag=nocache count=0 status=none
}

measure() {
    new_cluster
    watch_memory "$(cat "$dir/cluster/n1/server.pid")" >"$dir/memory" &
    warm_rates 1000000 2

    "$cairn" bench stat --files "$files" --ops 1 &>/dev/null
    report_sizes "$files files more"
    report_checkpoint
    warm_rates "$files" 10
    kill_cluster
    wait $!
    printf '%-42s%d MiB\n' "the most memory" $(($(sort -n "$dir/memory" | tail -1) / 1024))
    report_restart

    echo "from a cold page cache"
    kill_cluster
    drop_page_cache
    report_restart
    bench stat --files "$files" --seconds 5 --depth 1
    bench stat --files "$files" --seconds 5 --clients 4 --depth 256
    bench create --seconds 5
    report_checkpoint
}
