# Shared by the scripts. Sourcing it changes no directory.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(nproc)

# Without make, g++ optimizes at link time on one core.
build_packages=(
  g++ cmake make ninja-build pkg-config
  liblua5.1-0-dev liblzf-dev libncurses-dev libspdlog-dev libssl-dev libsystemd-dev liburing-dev libxxhash-dev libzstd-dev
  lua-bitop-dev lua-cjson-dev libcli11-dev nlohmann-json3-dev libhwy-dev libisal-dev libre2-dev libsimdjson-dev
  libhttp-parser-dev
)
# redis-tools has the clients. Debian's redis-server package would start a service on port 6379.
client_packages=(redis-tools)
test_packages=(iproute2 libbenchmark-dev libgmock-dev libgtest-dev libhiredis-dev)
sanitizer_packages=(clang libclang-rt-dev lld llvm)

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "Not a Debian system: assuming that it has the equivalents of $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# configure FOLDER OPTION...  A folder that is already configured keeps its generator.
configure() {
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$1" --log-level=WARNING "${@:2}" >&2
}

# build FOLDER [TARGET...]
build() {
  cmake --build "$1" --parallel "$cores" ${2:+--target "${@:2}"} >&2
}

# The build that users run. scripts/run and scripts/test share it, so the tests meet the very same binary.
release_folder=$root/build
release_options=(-DCMAKE_BUILD_TYPE=Release -DAERIE_WERROR="${CI:+ON}")
