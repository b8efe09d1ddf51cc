# shellcheck shell=bash
# Large subtrees, wide directories, and the rate of each feature.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

# Its runs are short whatever SECONDS_EACH says, as there are over thirty.
measure() {
    local operation
    new_cluster
    "$cairn" bench subtree

    new_cluster
    bench wide-list --files 10000000 --ops 1
    report_memory "memory after the listing"
    bench wide-find --files 10000000 --ops 1
    report_memory "memory after the search"

    for operation in create stat; do
        new_cluster
        bench "$operation" --seconds 5
        new_cluster
        bench "$operation" --seconds 5 --guarded
    done

    new_cluster
    bench stat --seconds 2 --read-from "$(standby_address)"
    bench stat --seconds 2 --read-from "$(standby_address)" --depth 1
    for operation in du find setacl getacl setxattr getxattr quota open append recover renew \
        truncate transact undelete snapshot{-stat,-diff,-restore,-rename,-delete,}; do
        new_cluster # Or the clean-up after one run would slow the next.
        bench "$operation" --seconds 2
    done
}
