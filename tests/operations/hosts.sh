# shellcheck shell=bash
# Hosts meta1 to meta6, as network and mount namespaces, and the commands by which an operator
# reaches them. A "package" is the cairn command itself. $HOSTS is a directory that all can read.

# create_host N: at 10.0.0.N, with an /etc and a /var of its own.
create_host() {
    local dir=$HOSTS/meta$1 pid

    mkdir -p "$dir"/{etc,etc.work,var/tmp,var/lib,bin}
    unshare --net --mount sleep infinity &
    pid=$!
    disown
    until [[ $(</proc/$pid/comm) == sleep ]]; do sleep 0.01; done
    echo "$pid" >"$dir/pid"
    ip link add "site$1" up master hub type veth peer name wire netns "$pid"
    # shellcheck disable=SC2029
    ssh "root@meta$1" "
        ip link set lo up; ip link set wire up; ip address add 10.0.0.$1/24 dev wire
        mount -t overlay -o lowerdir=/etc,upperdir=$dir/etc,workdir=$dir/etc.work etc /etc
        mount --bind $HOSTS/names /etc/hosts
        mount --bind $dir/var /var"
}

create_hosts() {
    local i

    ip link set lo up
    ip link add hub up type bridge
    ip address add 10.0.0.254/24 dev hub
    for i in {1..6}; do echo "10.0.0.$i meta$i"; done >"$HOSTS/names"
    mount --bind "$HOSTS/names" /etc/hosts
    for i in {1..6}; do create_host "$i"; done
}

ssh() {
    local dir=$HOSTS/${1#root@}

    HERE=$dir nsenter --target "$(<"$dir/pid")" --net --mount \
        env -u CAIRN_CONFIG bash -e -c "$2"
}

scp() {
    cp "$2" "$HOSTS/$(sed 's/^root@//; s/://' <<<"$3")"
}

# The rest run on a host, whose directory is $HERE.

apt-get() {
    getent passwd cairn >/dev/null || useradd --system --no-log-init cairn
    install -d /etc/cairn
    install -d -o cairn -m 700 /var/lib/cairn
    install "${!#}" "$HERE/bin/cairn"
}

start_unit() {
    local command

    command=$(sed -n "s|^ExecStart=/usr|$HERE|p" "$UNITS/$1.service")
    setpriv --reuid cairn --regid cairn --clear-groups \
        sh -c ". /etc/cairn/node.env; exec $command" </dev/null &>>"$HERE/$1.log" &
    echo $! >"$HERE/$1.pid"
}

stop_unit() {
    local pid

    pid=$(<"$HERE/$1.pid")
    kill "$pid"
    while [[ -e /proc/$pid/exe ]]; do sleep 0.01; done
}

systemctl() {
    local unit

    for unit in "${@:2}"; do
        [[ $unit == --now || $1 == enable ]] || stop_unit "$unit"
        [[ $unit == --now || $1 == disable ]] || start_unit "$unit"
    done
}

export -f apt-get start_unit stop_unit systemctl
