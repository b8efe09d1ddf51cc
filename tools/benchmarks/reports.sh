# shellcheck shell=bash
# Full block reports.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

# It needs a build with -DCAIRN_TESTS=ON.
measure() {
    "$(dirname "$cairn")/tests/server/report_benchmark" 2>"$dir/reports.err" ||
        { cat "$dir/reports.err" >&2 && exit 1; }
}
