# shellcheck shell=bash
# For the tests' scripts that watch and mirror. The jobs that one starts end with it.

trap 'exec 2>/dev/null; jobs -p | xargs -r kill -KILL || true; wait' EXIT

# await COMMAND...: until it succeeds, for at most a minute.
await() {
    local deadline=$((SECONDS + 60))

    until "$@" 2>/dev/null; do
        if ((SECONDS > deadline)); then
            echo "waited in vain for: $*" >&2
            return 1
        fi
        sleep 0.02
    done
}

# stop SIGNAL PID: prints its exit status.
stop() {
    local status=0

    kill "-$1" "$2"
    wait "$2" 2>/dev/null || status=$?
    echo "status $status"
}

# now [CLIENT_OPTION...]: the last txid.
now() {
    cairn watch / --once --json "$@" | jq .txid
}

# events PATH [OPTION...]: the kind, path and remarks of each event up to the present.
events() {
    cairn watch --once "$@" | cut -f 4- | sed '/^position/d'
}

# fill DIR COUNT [CLIENT_OPTION...]: creates that many files in one transaction.
fill() {
    seq -f "{\"op\":\"create\",\"path\":\"$1/%06g\",\"parents\":true}" "$2" | cairn fs batch - "${@:3}"
}

# picture CLUSTER PATH: all that a mirror copies, with paths relative to PATH.
picture() {
    cairn watch --config "$1/cluster.ini" "$2" --initial --once --details --json |
        jq -c --arg top "$2" 'select(.after) | .after + {acl, xattrs, quota} | del(.id) |
                              .path |= ltrimstr($top)'
}

# alike CLUSTER PATH CLUSTER PATH
alike() {
    picture "$1" "$2" >first.picture && picture "$3" "$4" >second.picture &&
        diff first.picture second.picture >&2
}
