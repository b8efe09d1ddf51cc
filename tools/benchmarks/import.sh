# shellcheck shell=bash
# Importing a NameNode's image.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

# The sample has no edit log. Writing it is not timed.
measure() {
    local inodes=10000000 TIMEFORMAT='%R %U %S'
    stop_cluster
    rm -rf "$dir/cluster"
    mkdir "$dir/cluster"
    printf '[node n1]\nclient_address = 127.0.0.1:%d\npeer_address = 127.0.0.1:%d\ndata_dir = n1\n' \
        "$port" $((port + 1)) >"$CAIRN_CONFIG"
    "$(dirname "$cairn")/sample-fsimage" "$dir/cluster/name" "$inodes"
    { time "$cairn" admin import-fsimage "$dir/cluster/name" --config "$CAIRN_CONFIG" --node n1 \
        --leave-out unseen-edits >/dev/null 2>&3; } 3>&2 2>"$dir/times"
    jq -rs --argjson n "$inodes" '"import-fsimage: \($n) inodes in \(.[0]) s, \($n / .[0] | round)/s;" +
        " \($n / (.[1] + .[2]) | round) for each second of CPU"' "$dir/times"
}
