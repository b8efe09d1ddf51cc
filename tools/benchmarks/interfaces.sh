# shellcheck shell=bash
# Each basic operation through each interface, in calls a second. A list has 1,000 entries.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

operations=(create mkdir stat list rename delete chmod)

# row LABEL COMMAND...: on a new cluster. The command gets each operation in turn, and prints a rate.
row() {
    local operation rate
    new_cluster
    "$cairn" admin failover --to n1 >/dev/null
    printf '%-32s' "$1"
    for operation in "${operations[@]}"; do
        rate=$("${@:2}" "$operation")
        printf '%9s' "$rate"
    done
    echo
}

through_bench() {
    "$cairn" bench "$@" --seconds "${SECONDS_EACH:-3}" --files "${FILES:-1000000}" --json \
        2>"$dir/bench.err" | jq .ops_per_second || { cat "$dir/bench.err" >&2 && exit 1; }
}

# steps_for OPERATION: turns paths into lines for `cairn fs batch`.
steps_for() {
    jq -Rc --arg op "$1" '
        if $op == "rename" then {$op, source: ., destination: ("/moved/" + split("/")[-1])}
        elif $op == "chmod" then {op: "set_attributes", path: ., mode: "0600"}
        else {$op, path: .} end'
}

make_files() {
    seq -f "/$1/%g" "$2" | steps_for create | "$cairn" fs batch -
}

# make_operands OPERATION COUNT: prints so many paths for it, and makes what it needs, untimed.
make_operands() {
    "$cairn" fs mkdir -p "/$1" /moved
    if [[ $1 == list ]]; then
        make_files list 1000
        seq "$2" | sed 's|.*|/list|'
    else
        [[ $1 == create || $1 == mkdir ]] || make_files "$1" "$2"
        seq -f "/$1/%g" "$2"
    fi
}

# run_command OPERATION PATH...
run_command() {
    case $1 in
    create) "$cairn" fs touch "${@:2}" ;;
    list) "$cairn" fs ls "${@:2}" ;;
    rename) "$cairn" fs mv "${@:2}" /moved ;;
    delete) "$cairn" fs rm "${@:2}" ;;
    chmod) "$cairn" fs chmod 600 "${@:2}" ;;
    *) "$cairn" fs "$@" ;;
    esac
}

run_command_for_each() {
    local path
    for path in "${@:2}"; do
        run_command "$1" "$path" || return
    done
}

through_commands() {
    local paths
    mapfile -t paths < <(make_operands "$1" 30)
    rate_of ${#paths[@]} run_command_for_each "$1" "${paths[@]}"
}

through_one_command() {
    local paths
    mapfile -t paths < <(make_operands "$1" 1000)
    rate_of ${#paths[@]} run_command "$1" "${paths[@]}"
}

# A batch has no reads.
through_batch() {
    [[ $1 != stat && $1 != list ]] || { echo - && return; }
    make_operands "$1" 10000 | steps_for "$1" >"$dir/steps"
    rate_of 10000 "$cairn" fs batch "$dir/steps"
}

# A create would need a DataNode.
through_webhdfs() {
    local count=10000 parallel=(--parallel --parallel-max 32)
    [[ $1 != list ]] || count=500
    make_operands "$1" "$count" >/dev/null
    case $1 in
    create) echo - ;;
    mkdir) web_rate "$count" PUT '/mkdir/@?op=MKDIRS' "${parallel[@]}" ;;
    stat) web_rate "$count" GET '/stat/@?op=GETFILESTATUS' "${parallel[@]}" ;;
    list) web_rate "$count" GET '/list?op=LISTSTATUS&round=@' "${parallel[@]}" ;;
    rename) web_rate "$count" PUT '/rename/@?op=RENAME&destination=/moved' "${parallel[@]}" ;;
    delete) web_rate "$count" DELETE '/delete/@?op=DELETE' "${parallel[@]}" ;;
    chmod) web_rate "$count" PUT '/chmod/@?op=SETPERMISSION&permission=600' "${parallel[@]}" ;;
    esac
}

# WebHDFS refuses a rename or a delete with a status of 200, so curl cannot tell.
check_that_all_went() {
    [[ $("$cairn" fs du /rename /delete --json | jq -s 'map(.files) | add') == 0 ]] ||
        { echo "some renames or deletes did not happen" >&2 && exit 1; }
}

measure() {
    printf '%-32s' "" && printf '%9s' "${operations[@]}" && echo
    row "libcairn, pipelined" through_bench
    row "libcairn, blocking" through_bench --depth 1
    row "unary gRPC, 1 client" through_bench --unary
    row "unary gRPC, 16 clients" through_bench --unary --clients 16 --depth 4
    row "Hadoop RPC, 4 clients" through_bench --hadoop "127.0.0.1:$((port + 3))" --clients 4
    row "Hadoop RPC, one at a time" through_bench --hadoop "127.0.0.1:$((port + 3))" --depth 1
    row "cairn fs, a command each" through_commands
    row "cairn fs, 1,000 paths" through_one_command
    row "cairn fs batch, 10,000 steps" through_batch
    row "WebHDFS, 32 clients" through_webhdfs
    check_that_all_went
}
