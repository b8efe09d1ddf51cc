# shellcheck shell=bash
# WebHDFS, with one client and with many.
# shellcheck source=tools/benchmark-harness.sh
source "$(dirname "$0")/benchmark-harness.sh"

# report_web LABEL ARGUMENT...: as for web_rate.
report_web() {
    local rate
    rate=$(web_rate "${@:2}")
    printf '%-41s %s/s\n' "$1" "$rate"
}

measure() {
    new_cluster
    "$cairn" admin failover --to n1 >/dev/null
    report_web "MKDIRS, 1 client" 10000 PUT '/one/@?op=MKDIRS'
    report_web "MKDIRS, 32 clients" 100000 PUT '/many/@?op=MKDIRS' --parallel --parallel-max 32
    report_web "GETFILESTATUS, 1 client" 100000 GET '/many/@?op=GETFILESTATUS'
    report_web "GETFILESTATUS, 32 clients" 100000 GET '/many/@?op=GETFILESTATUS' --parallel \
        --parallel-max 32
    report_web "LISTSTATUS of 100,000 entries" 10 GET '/many?op=LISTSTATUS&round=@'
    report_memory "memory after the listings"
}
