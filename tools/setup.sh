# shellcheck shell=bash
# Sourced by the scripts beside it: installs missing Debian packages, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(
    build-essential cmake ninja-build pkg-config
    libgrpc-dev libssl-dev openssl grpc-proto libprotobuf-c-dev protobuf-c-compiler protobuf-compiler
    liblmdb-dev uuid-dev libinih-dev libjansson-dev libzstd-dev libxxhash-dev libunistring-dev
    zlib1g-dev libbz2-dev libsnappy-dev liblz4-dev
    help2man uthash-dev libmicrohttpd-dev libuv1-dev libxml2-dev libgnutls28-dev
)

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# alone COMMAND...: CI runs two scripts at once, which must not both install or build.
alone() {
    flock --close "$root/tools" "$@"
}

# install_packages [PACKAGE...]: those, and all that the build needs.
install_packages() {
    local package missing=() as_root=()

    if ! command -v apt-get >/dev/null; then
        say "there is no apt-get, so assuming the equivalents of: ${build_packages[*]} $*"
        return
    fi
    for package in "${build_packages[@]}" "$@"; do
        dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
            grep -x installed >/dev/null || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)); then
        command -v sudo >/dev/null ||
            die "there is no sudo; have root run: apt-get update && apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "installing with ${as_root[*]/%/ }apt-get: ${missing[*]}"
    alone "${as_root[@]}" apt-get update -qq >&2
    alone "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# Debian's etcd-server would start a service and enable it, so the package is only unpacked.
install_etcd() {
    local dir=$root/build-etcd

    PATH=$PATH:$dir/usr/bin
    install_packages etcd-client openssl
    command -v etcd >/dev/null && return
    say "unpacking etcd-server in $dir"
    mkdir -p "$dir"
    # A machine that needed no package may have no lists of them.
    apt-cache show etcd-server &>/dev/null || apt-get update -qq >&2
    (cd "$dir" && apt-get download -qq etcd-server && dpkg-deb --extract etcd-server_*.deb .) >&2
}

# Any Go will do, from Debian's 1.19 on.
install_go() {
    command -v go >/dev/null || install_packages golang-go ca-certificates
}

# Installing Debian's package would start a Prometheus server, so it is only unpacked.
install_promtool() {
    local dir=$root/build-promtool

    PATH=$PATH:$dir/usr/bin
    ! command -v promtool >/dev/null || return 0
    say "unpacking promtool from Debian's prometheus in $dir"
    mkdir -p "$dir"
    (cd "$dir" && apt-get download -qq prometheus && dpkg-deb --extract prometheus_*.deb .) >&2 ||
        die "cannot fetch it; have root run apt-get update, or put promtool on the PATH"
}

# install_jars NAME POM: all that the POM depends on, from Maven Central, in build-NAME/lib.
install_jars() {
    local dir=$root/build-$1 pom=$2

    command -v javac >/dev/null || install_packages default-jdk-headless
    command -v mvn >/dev/null || install_packages maven
    ! cmp --silent "$pom" "$dir/pom.xml" || return 0
    say "fetching the jars of $pom into $dir/lib"
    rm -rf "${dir:?}/lib"
    mvn --batch-mode --quiet --file "$pom" -DoutputDirectory="$dir/lib" \
        org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies >&2
    cp "$pom" "$dir/pom.xml"
}

# compile_java NAME: tests/NAME/java, against Hadoop's jars, into build-NAME/classes.
compile_java() {
    local dir=$root/build-$1 sources=("$root/tests/$1"/java/*.java)

    ! sha256sum "${sources[@]}" | cmp --silent - "$dir/compiled" || return 0
    rm -rf "$dir/classes"
    javac -Xlint:all,-path,-classfile -Werror -proc:none -cp "$root/build-hadoop/lib/*" \
        -sourcepath "" -d "$dir/classes" "${sources[@]}"
    sha256sum "${sources[@]}" >"$dir/compiled"
}

# Hadoop's jars, and the tests' own classes beside them.
install_hadoop() {
    install_jars hadoop "$root/tests/hadoop/pom.xml"
    compile_java hadoop
}

# Debian's own Python is the one that has Debian's modules.
become_python() {
    PYTHONPATH=$root/tests/support:$root/tests/hadoop exec /usr/bin/python3 -B "$@"
}

run_python() {
    (become_python "$@")
}

# run_python_tests FOLDER [UNITTEST_OPTION...]
run_python_tests() {
    run_python -m unittest discover --start-directory "$root/tests/$1" --pattern '*_test.py' \
        --verbose "${@:2}"
}

# configure DIR [CMAKE_OPTION...]: a directory that is already configured keeps its generator.
configure() {
    local dir=$1
    shift
    CMAKE_GENERATOR=Ninja alone cmake -S "$root" -B "$dir" --log-level=WARNING "$@" >&2
}

# build DIR [TARGET...]
build() {
    local dir=$1
    shift
    alone cmake --build "$dir" --parallel "$(nproc)" ${1:+--target} "$@" >&2
}
