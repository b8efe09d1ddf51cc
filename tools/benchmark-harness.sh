# shellcheck shell=bash
# Sourced by each part of tools/benchmark: clusters in a scratch directory, and ways to report.
set -euo pipefail
shopt -s inherit_errexit

cairn=${CAIRN:-$(dirname "$0")/../build/cairn}
# shellcheck disable=SC2034 # For the parts.
seconds=${SECONDS_EACH:-30}
port=${PORT:-27400}
nodes=3
dir=$(mktemp -d)
dev_pids=()
export CAIRN_CONFIG=$dir/cluster/cluster.ini

# start_named_cluster NAME PORT
start_named_cluster() {
    local out=$dir/$1.out
    : >"$out" # Or the last cluster's "ready" could be taken for this one's.
    "$cairn" dev --dir "$dir/$1" --port "$2" --nodes "$nodes" >"$out" 2>&1 &
    dev_pids+=($!)
    until grep -q '^ready' "$out"; do
        kill -0 "${dev_pids[-1]}" || { cat "$out" >&2 && exit 1; }
        sleep 0.01
    done
}

start_cluster() {
    start_named_cluster cluster "$port"
}

stop_cluster() {
    ((${#dev_pids[@]} > 0)) || return 0
    kill -TERM "${dev_pids[@]}"
    wait "${dev_pids[@]}" || true
    dev_pids=()
}

kill_cluster() {
    local pids
    mapfile -t pids < <(cat "$dir"/cluster/*/*.pid)
    kill -KILL "${pids[@]}"
    stop_cluster
}

new_cluster() {
    stop_cluster
    rm -rf "$dir/cluster" "$dir/target"
    start_cluster
}

trap 'stop_cluster; rm -rf "$dir"' EXIT

bench() {
    printf '%-41s ' "$*"
    "$cairn" bench "$@" --json 2>"$dir/bench.err" | jq -r '"\(.ops_per_second)/s  p50 \(.p50_us) us" +
        "  p99 \(.p99_us) us  longest gap \(.longest_gap_ms) ms  errors \(.errors)" +
        if .entries_per_second > 0 then "  \(.entries_per_second) entries/s" else "" end' ||
        { cat "$dir/bench.err" >&2 && exit 1; }
}

standby_address() {
    "$cairn" admin status --json | jq -r 'first(.members[] | select(.role == "standby")).address'
}

latest_txid() {
    { "$cairn" admin status --json || true; } | jq -e '.members | map(.applied_txid) | max'
}

report_sizes() {
    local inodes
    "$cairn" admin checkpoint --timeout 3600 >/dev/null
    sleep 3 # For the last overlay to reach the store.
    inodes=$("$cairn" fs du / --json | jq '.files + .directories')
    printf '%-42s' "$1"
    "$cairn" admin status --json | jq -r --argjson n "$inodes" '.members |
        "\($n) inodes  store \(.[0].store_bytes / $n | round) B each" +
        "  image \(.[0].image_bytes / $n * 10 | round / 10) B each" +
        "  memory \(map(.memory_bytes) | max / 1048576 | round) MiB"'
}

report_restart() {
    local started
    started=$(date +%s%N)
    start_cluster
    "$cairn" fs stat /cairn-bench >/dev/null
    printf '%-42s%d ms\n' "restart to first answer" $((($(date +%s%N) - started) / 1000000))
}

report_memory() {
    printf '%-42s' "$1"
    "$cairn" admin status --json | jq -r '"\(.members | map(.memory_bytes) | max / 1048576 | round) MiB"'
}

# bench_phases FILTER ARGUMENT...: the jq filter gets all of a benchmark's results in an array.
bench_phases() {
    echo "${*:2}"
    "$cairn" bench "${@:2}" --json 2>"$dir/bench.err" | jq -rs "$1" | sed 's/^/  /' ||
        { cat "$dir/bench.err" >&2 && exit 1; }
}

# hold COMMAND...: starts a benchmark that lasts until `release`, and waits for its first line.
hold() {
    : >"$dir/held.out"
    exec {holder_input}> >("$@" >"$dir/held.out")
    holder_pid=$!
    until [[ -s $dir/held.out ]]; do
        kill -0 "$holder_pid"
        sleep 0.1
    done
}

release() {
    exec {holder_input}>&-
    wait "$holder_pid"
}

# record_creates NAME OPTION...: adds a rate of creates to those of that name.
record_creates() {
    "$cairn" bench create "${@:2}" --json | jq .ops_per_second >>"$dir/$1.rates"
}

# report_loss LABEL WITHOUT WITH: compares the means of the rates of those names.
report_loss() {
    printf '%-42s' "$1"
    jq -nr --slurpfile without "$dir/$2.rates" --slurpfile with "$dir/$3.rates" '
        [$without, $with | add / length | round] |
        "\(.[0])/s without, \(.[1])/s with, loss \(1000 * (1 - .[1] / .[0]) | round / 10)%"'
}

# rate_of COUNT COMMAND...: prints COUNT divided by the seconds that the command takes.
rate_of() {
    local started=$EPOCHREALTIME
    "${@:2}" >/dev/null || exit
    jq -n "$1 / ($EPOCHREALTIME - $started) | if . < 100 then (. * 10 | round / 10) else round end"
}

# web_rate COUNT VERB REST [CURL_OPTION...]: of WebHDFS on n1. @ in REST is each request's number.
web_rate() {
    rate_of "$1" curl --disable --no-progress-meter --noproxy '*' --fail --fail-early \
        --request "$2" "${@:4}" "http://127.0.0.1:$((port + 2))/webhdfs/v1${3/@/[1-$1]}"
}
