# shellcheck shell=bash
# Sourced by the scripts beside it, which tools/test-install runs.
set -Eeuo pipefail
trap 'echo "${0##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

step() {
    echo "${0##*/}: $*" >&2
}

# expect OUTPUT COMMAND...
expect() {
    local output

    output=$("${@:2}")
    diff <(echo "$1") <(echo "$output")
}

# await COMMAND...: for up to a minute.
await() {
    local deadline=$((SECONDS + 60))

    until "$@"; do
        if ((SECONDS > deadline)); then
            step "gave up waiting for: $*"
            return 1
        fi
        sleep 0.05
    done
}
