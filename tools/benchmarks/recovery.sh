# shellcheck shell=bash
# Backing up, rebuilding a node that was wiped, and restoring, with 10,000,000 files.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

files=${FILES:-10000000}

# timed LABEL COMMAND...
timed() {
    local started=$EPOCHREALTIME
    "${@:2}" >/dev/null
    printf '%-42s%.2f s\n' "$1" "$(jq -n "$EPOCHREALTIME - $started")"
}

# await_standbys TXID: until both have a vote and have applied it.
await_standbys() {
    until { "$cairn" admin status --json 2>/dev/null || true; } | jq -se --argjson txid "$1" \
        '[.[].members[] | select(.role == "standby" and .applied_txid >= $txid)] | length == 2' \
        >/dev/null; do
        kill -0 "${dev_pids[@]}" || exit
        sleep 0.1
    done
}

expect_all_files() {
    [[ $("$cairn" fs du / --json | jq .files) == "$files" ]] ||
        { echo "files are missing" >&2 && exit 1; }
}

rebuild_a_standby() {
    local id txid
    id=$("$cairn" admin status --json | jq -r 'first(.members[] | select(.role == "standby")).id')
    txid=$(latest_txid)
    kill -KILL "$(cat "$dir/cluster/$id/server.pid")"
    while [[ -e $dir/cluster/$id/server.pid ]]; do sleep 0.01; done
    rm -r "$dir/cluster/$id/data"
    "$cairn" server --config "$CAIRN_CONFIG" --node "$id" >>"$dir/cluster/$id/server.log" 2>&1 &
    dev_pids+=($!)
    timed "rebuild a wiped node" await_standbys "$txid"
}

start_and_copy() {
    start_cluster
    await_standbys "$(latest_txid)"
}

restore() {
    stop_cluster
    rm -r "$dir"/cluster/*/data
    timed "restore one node" "$cairn" admin restore "$dir/backup" --config "$CAIRN_CONFIG" --node n1
    timed "then start, with two empty nodes" start_and_copy
    expect_all_files
}

measure() {
    new_cluster
    bench create --ops "$files"
    timed backup "$cairn" admin backup "$dir/backup"
    printf '%-42s%s\n' "the backup's size" "$(du -sh "$dir/backup" | cut -f 1)"
    rebuild_a_standby
    restore
}
