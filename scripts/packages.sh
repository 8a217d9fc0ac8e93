# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts: installs the Debian packages that they need.

# COMMAND=PACKAGE stands for a program that may have come from anywhere.
packages_for_build=(gcc g++ libc6-dev cmake ninja-build pkgconf libdw-dev libelf-dev
    libmicrohttpd-dev libcurl4-openssl-dev libexpat1-dev libclang-dev libhwloc-dev libjansson-dev
    libsimdjson-dev zlib1g-dev libzstd-dev libxxhash-dev libpcre2-dev libsqlite3-dev)
packages_for_node=(node=nodejs npm=npm)
[[ -d web/dist ]] || packages_for_build+=("${packages_for_node[@]}")
packages_for_unit=(libcmocka-dev python3 linux-perf)
# In a container or a chroot, Chromium starts for an ordinary user only with its setuid sandbox.
packages_for_web=("${packages_for_node[@]}" chromium=chromium chromium=chromium-sandbox)
packages_for_e2e=("${packages_for_unit[@]}" "${packages_for_web[@]}" curl openssl valgrind hwloc-nox
    zsh fish mandoc dwz go=golang-go javac=default-jdk-headless)
packages_for_lint=("${packages_for_node[@]}" libcmocka-dev clang-format clang-tidy shellcheck flake8
    mypy go=golang-go javac=default-jdk-headless)

# packages_missing PACKAGE...: prints those that aren't installed, each once.
packages_missing() {
    local package
    for package in "$@"; do
        if [[ $package == *=* ]]; then
            command -v "${package%=*}" >/dev/null || echo "${package#*=}"
        elif [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            echo "$package"
        fi
    done | sort -u
}

# packages_install PACKAGE...: installs those that are missing. With none missing it needs no root.
# Give it all that a script needs at once, so that a user without sudo has to ask for help only once.
packages_install() {
    local missing
    mapfile -t missing < <(packages_missing "$@")
    if ((${#missing[@]} == 0)); then
        return 0
    fi
    if ! command -v dpkg-query >/dev/null; then
        echo "This isn't Debian, so nothing is installed. Needed here: the equivalents of ${missing[*]}" >&2
        return 0
    fi

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    local install=(install -y --no-install-recommends "${missing[@]}")
    local cause="packages are missing, and only root can install them"
    if ((EUID != 0)); then
        apt=(sudo "${apt[@]}")
    fi
    if ((EUID == 0)) || { command -v sudo >/dev/null && sudo true; }; then
        echo "Installing ${missing[*]}" >&2
        # One unreachable source fails the update, though the others may have all that is needed.
        "${apt[@]}" update >&2 || true
        if "${apt[@]}" "${install[@]}" >/dev/null; then
            return 0
        fi
        cause="apt-get couldn't install the missing packages"
    fi
    echo "error: $cause. Run this as root, then try again:" >&2
    echo "       apt-get update && apt-get ${install[*]}" >&2
    return 1
}

packages_install_for_build() {
    packages_install "${packages_for_build[@]}"
}

packages_install_for_browser() {
    packages_install "${packages_for_web[@]}"
    packages_install_node tests/web build/web-tests
}

packages_install_for_unit_tests() {
    packages_install "${packages_for_unit[@]}"
    packages_unpack_engines build
}

# The real producers and consumers that the end-to-end tests check against.
packages_install_for_e2e_tests() {
    packages_install "${packages_for_e2e[@]}"
    packages_install_node tests/e2e build/node
    PATH=$PATH:/usr/sbin:$PWD/build/nginx/usr/sbin:$PWD/build/dotnet/lib/dotnet
    # Installing nginx would start it.
    command -v nginx >/dev/null || packages_unpack build/nginx nginx
    packages_unpack_engines build
    command -v dotnet >/dev/null || packages_fetch_from_conda build/dotnet dotnet-sdk
}

# packages_install_node SOURCE FOLDER: installs in FOLDER the npm packages that SOURCE has locked.
packages_install_node() {
    packages_install "${packages_for_node[@]}"
    if ! cmp -s "$1/package-lock.json" "$2/node_modules/installed.json"; then
        mkdir -p "$2"
        [[ $1 == "$2" ]] || cp "$1/package.json" "$1/package-lock.json" "$2"
        (cd "$2" && npm ci --ignore-scripts --no-audit --no-fund --loglevel error >/dev/null)
        cp "$1/package-lock.json" "$2/node_modules/installed.json"
    fi
}

# packages_fetch_from_conda FOLDER PACKAGE: for what Debian lacks. Without micromamba it does
# nothing, and the tests that need the package are skipped.
packages_fetch_from_conda() {
    if [[ ! -d $1/conda-meta ]] && command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$PWD/$1" -c conda-forge "$2" || true
    fi
}

# packages_unpack FOLDER PACKAGE...: only their files, so that no service is set up. It needs no root.
packages_unpack() {
    local folder=$1
    shift
    mkdir -p "$folder"
    (cd "$folder" && apt-get -qq download "$@" &&
        printf '%s\n' ./*.deb | xargs -I {} dpkg-deb --extract {} . && rm ./*.deb) ||
        echo "Can't fetch $1, so its tests will be skipped." >&2
}

# packages_unpack_engines FOLDER: ClickHouse and ZooKeeper, with the libraries that they need.
packages_unpack_engines() {
    if [[ ! -e $1/clickhouse/usr/sbin/clickhouse-server ]]; then
        local libraries
        mapfile -t libraries < <(apt-get --simulate --no-install-recommends install clickhouse-server |
            awk '$1 == "Inst" && $2 ~ /^lib/ { print $2 }')
        packages_unpack "$1/clickhouse" clickhouse-server clickhouse-common "${libraries[@]}"
    fi
    if [[ ! -e $1/zookeeper/usr/share/java/zookeeper.jar ]]; then
        packages_unpack "$1/zookeeper" libzookeeper-java libdropwizard-metrics-java libslf4j-java \
            libsnappy-java libcommons-io-java
    fi
}
