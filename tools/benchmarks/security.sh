# shellcheck shell=bash
# The cost of TLS and the audit log, and a light user beside a heavy one.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

# With TLS, and so with the audit log, and with certificates for the users heavy and light.
new_secure_cluster() {
    local node role
    stop_cluster
    rm -rf "$dir/cluster"
    "$cairn" init 127.0.0.1 127.0.0.1 127.0.0.1 --dir "$dir/cluster" --client-port "$port" \
        --data-dir "$dir/cluster/data" >/dev/null
    for node in n1 n2 n3; do
        for role in server controller; do
            "$cairn" "$role" --config "$dir/cluster/hosts/$node/cluster.ini" --node "$node" \
                >>"$dir/cluster.out" 2>&1 &
            dev_pids+=($!)
        done
    done
    until (($("$cairn" admin status --json 2>/dev/null |
        jq -s '[.[].members[] | select(.role == "unformatted")] | length') == 3)); do
        kill -0 "${dev_pids[@]}" || { cat "$dir/cluster.out" >&2 && exit 1; }
        sleep 0.05
    done
    "$cairn" admin format >/dev/null
    "$cairn" fs chmod 777 /
    "$cairn" admin cert issue heavy >/dev/null
    "$cairn" admin cert issue light >/dev/null
}

# as USER COMMAND...: a benchmark in that user's directory, with their certificate if they have one.
as() {
    local config=$dir/cluster/users/$1/cluster.ini
    [[ -f $config ]] || config=$CAIRN_CONFIG
    CAIRN_CONFIG=$config "${@:2}" --user "$1" --path "/$1"
}

light_user() {
    as light bench_phases '.[] | "\(.phase): p50 \(.p50_us) us  p99 \(.p99_us) us  max \(.max_us) us"' \
        light --seconds "$1"
}

# The heavy user starts first and ends last. Its threads, which would be on other hosts, yield the cores.
light_user_beside() {
    local heavy_pid
    {
        renice --priority 10 -p "$BASHPID" >/dev/null
        as heavy bench "$@" --seconds 9
    } >"$dir/heavy.out" &
    heavy_pid=$!
    sleep 0.5
    light_user 8 >"$dir/light.out"
    wait "$heavy_pid"
    cat "$dir/heavy.out"
    tail -n +2 "$dir/light.out"
}

hold_connections() {
    report_memory "memory before"
    hold as heavy "$cairn" bench connections --json
    report_memory "memory with 5,000 connections"
    light_user 3
    as light bench create --seconds 3
    release
    jq -r '"\(.phase): \(.ops) clients, \(.ops_per_second)/s"' "$dir/held.out"
}

cost_of_security() {
    local kind
    for kind in cluster secure_cluster secure_cluster cluster; do
        "new_$kind"
        record_creates "$kind" --seconds 6
    done
    report_loss "TLS and the audit log, pipelined" cluster secure_cluster
}

# Its runs have fixed lengths too. The light user's are with TLS and the audit log. The connections'
# are not, as 5,000 handshakes would take a minute.
measure() {
    cost_of_security

    new_secure_cluster
    light_user 2
    as heavy bench find --files 300000 --ops 1 >/dev/null
    light_user_beside find --files 300000 --clients 32
    light_user_beside stat --files 300000 --clients 16
    light_user_beside create
    light_user_beside create --clients 16

    new_cluster
    "$cairn" fs chmod 777 /
    hold_connections
}
