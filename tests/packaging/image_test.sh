#!/usr/bin/env bash
# Usage: tests/packaging/image_test.sh SERVER
# Runs the image's entrypoint and health check as plain processes, with the capabilities that a container would have.
# It prints what GoogleTest would, so that scripts/test counts its cases.
# The cases are called by name.
# shellcheck disable=SC2317
set -euo pipefail

skip() {
  echo "[ RUN      ] Image.All"
  echo "Needs $*"
  echo "[  SKIPPED ] Image.All (0 ms)"
  exit 77
}

((EUID == 0)) || skip "root"
# The package redis-tools brings the user too.
{ command -v redis-cli && command -v ss && id redis; } &>/dev/null || skip "redis-cli, ss and the user redis"
setpriv --reuid redis --regid redis --clear-groups --bounding-set -all true || skip "the right to drop capabilities"

# Under /tmp and copied, because the user redis may be unable to reach the checkout.
umask 022
work=$(mktemp -d /tmp/aerie-image.XXXXXX)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
mkdir "$work/bin"
install "$(dirname "$0")"/../../packaging/docker/{aerie-healthcheck,docker-entrypoint.sh} "$work/bin"
install "$1" "$work/bin/aerie-server"
ln -s aerie-server "$work/bin/redis-server"
ln -s aerie-server "$work/bin/valkey-server"
# In a container there is only one server to be seen.
real_ss=$(command -v ss)
cat >"$work/bin/ss" <<END
#!/bin/sh
$real_ss "\$@" | grep -F -e "$work/" -e "pid=\${SERVER_PID:-none},"
END
chmod +x "$work/bin/ss"
PATH=$work/bin:$PATH
unset REDISCLI_AUTH SKIP_DROP_PRIVS SKIP_FIX_PERMS
# LeakSanitizer needs ptrace, which a server without capabilities may lack.
export ASAN_OPTIONS=detect_leaks=0

# What a container has by default, as far as it matters here. Each case may set its own.
capabilities=-all,+chown,+dac_override,+fowner,+setuid,+setgid
in_container() { setpriv --inh-caps -all --bounding-set "$capabilities" -- "$@"; }

# start ARGUMENT...  Sets `pid`.
start() {
  : >"$log"
  setpriv --inh-caps -all --bounding-set "$capabilities" -- \
    docker-entrypoint.sh "$@" --port "${port:-0}" --unixsocket "$socket" >>"$log" 2>&1 &
  pid=$!
  export SERVER_PID=$pid
  until grep -q 'Ready to accept' "$log"; do
    kill -0 "$pid" 2>/dev/null || return 1
    sleep 0.02
  done
}

cli() { redis-cli -s "$socket" --no-auth-warning "$@"; }
owner() { stat -c %U "$1"; }
server_user() { id -nu "$(awk '/^Uid:/ { print $2 }' "/proc/$pid/status")"; }

expect() { [[ $1 == *"$2"* ]] || { echo "Line ${BASH_LINENO[0]}: expected '$2' in '$1'" && exit 1; }; }

health() {
  local reply
  reply=$(in_container aerie-healthcheck 2>&1) && echo "passes: $reply" || echo "fails: $reply"
}

# break_saving [OPTION...]  The options are redis-cli's.
break_saving() {
  mkdir dump.rdb
  expect "$(cli "$@" bgsave)" started
  until [[ $(cli "$@" ping) == MISCONF* ]]; do sleep 0.02; done
}

private_config() {
  mkdir -m 700 ../conf
  install -m 600 <(printf '%s\n' 'maxmemory 7mb' "$@") ../conf/redis.conf
}

test_DropsPrivilegesAndTakesTheVolume() {
  start
  expect "$(server_user) $(owner .) $(cli save) $(stat -c %a dump.rdb)" "redis redis OK 600"
  expect "$(health)" "passes: PONG"
}

test_TakesAVolumeThatIsALink() {
  ln -s data ../link
  ln -s ../run inner
  AERIE_VOLUME=$PWD/../link start
  expect "$(cli save) $(owner ../run)" "OK root"
}

test_AnswersToTheNameOfValkey() {
  start valkey-server
  expect "$(server_user) $(health)" "redis passes: PONG"
}

test_RunsOtherCommandsAsTheyAre() {
  expect "$(in_container docker-entrypoint.sh id -nu) $(owner .)" "root root"
}

test_StaysRootWithoutCapabilities() {
  capabilities=-all
  private_config
  start redis-server ../conf/redis.conf
  expect "$(server_user) $(owner .) $(cli save) $(health)" "root root OK passes: PONG"
}

test_WarnsOfAVolumeThatRootCannotWrite() {
  capabilities=-all
  chown redis .
  start
  expect "$(<"$log")" "unable to write"
}

test_SkipsDroppingPrivileges() {
  SKIP_DROP_PRIVS=1 start
  expect "$(server_user) $(owner .)" "root root"
}

test_SkipsFixingPermissions() {
  private_config
  SKIP_FIX_PERMS=1 start ../conf/redis.conf || true
  expect "$(<"$log")" "Permission denied"
  SKIP_FIX_PERMS=1 start
  expect "$(server_user) $(owner .) $(owner ../conf/redis.conf)" "redis root root"
}

test_TakesAPrivateConfigurationFile() {
  private_config
  start ../conf/redis.conf
  expect "$(server_user) $(cli config rewrite) $(cli config get maxmemory)" $'redis OK maxmemory\n7340032'
}

test_ReadsAPrivateFileThatItCannotTake() {
  capabilities=-all,+setuid,+setgid
  private_config
  start redis-server ../conf/redis.conf
  expect "$(server_user) $(owner ../conf/redis.conf) $(cli config get maxmemory)" $'redis root maxmemory\n7340032'
}

test_LeavesTheTargetOfALinkAlone() {
  private_config
  ln -s ../conf/redis.conf redis.conf
  start redis.conf
  expect "$(owner ../conf) $(owner ../conf/redis.conf)" "root root"
}

test_IsUnhealthyWithoutAServer() {
  expect "$(health)" "fails: The server is not listening"
}

test_IsUnhealthyWhileItCannotSave() {
  start
  break_saving
  expect "$(health)" "fails: MISCONF"
  rmdir dump.rdb
  expect "$(cli save) $(health)" "OK passes: PONG"
}

test_FindsThePasswordInTheFlags() {
  start --requirepass 'two words'
  expect "$(health)" "passes: PONG"
  break_saving -a 'two words'
  expect "$(health)" "fails: MISCONF"
}

test_FindsThePasswordInTheFile() {
  private_config 'requirepass old' $'  REQUIREPASS "two words"\r' '# requirepass comment'
  start ../conf/redis.conf
  break_saving -a 'two words'
  expect "$(health)" "fails: MISCONF"
}

test_FindsThePasswordAfterAByteOrderMark() {
  printf '\xef\xbb\xbfrequirepass secret\r\n' >../redis.conf
  start ../redis.conf
  expect "$(health)" "passes: PONG"
}

test_FindsThePasswordInTheDefaults() {
  AERIE_DEFAULTS=$'protected-mode no\nrequirepass secret' start
  expect "$(health)" "passes: PONG"
}

test_FindsThePasswordAfterAFlagInCapitals() {
  start --REQUIREPASS Secret
  expect "$(health)" "passes: PONG"
}

test_FindsAQuotedPasswordInTheWordOfItsFlag() {
  start '--requirepass "Two words"'
  expect "$(health)" "passes: PONG"
}

test_LogsInAsTheGivenUser() {
  start --user default off --user probe on '>secret' +ping +bgsave
  break_saving --user probe -a secret
  expect "$(health)" "passes: NOAUTH"
  expect "$(AERIE_HEALTHCHECK_USER=probe AERIE_HEALTHCHECK_PASSWORD=secret health)" "fails: MISCONF"
  expect "$(AERIE_HEALTHCHECK_USER=probe REDISCLI_AUTH=secret health)" "fails: MISCONF"
}

# Prints a port that is free, as are the one above it and the one 10000 above it.
free_port() {
  local port=${AERIE_TEST_PORT:-$((12000 + RANDOM % 8000))}
  while [[ -n $($real_ss -Hlnt "sport = $port or sport = $((port + 1)) or sport = $((port + 10000))") ]]; do ((++port)); done
  echo "$port"
}

# start_node PORT [FLAG...]  It has no Unix socket, which the health check would prefer.
start_node() { port=$1 socket='' start --bind 127.0.0.1 --cluster-enabled yes --loglevel debug "${@:2}"; }

test_RunsAClusterNodeThatHasNoSlotsYet() {
  start_node "$(free_port)"
  expect "$(server_user) $(owner nodes.conf) $(health)" "redis redis passes: PONG"
}

test_LeavesTheClusterBusAlone() {
  bus_port=$(free_port)
  start_node $((bus_port + 1)) --cluster-port "$bus_port"
  expect "$(health)" "passes: PONG"
  expect "[$(grep 'cluster link' "$log")]" "[]"
}

test_AsksOverHttpWithoutLoggingIn() {
  start --metrics-port "$(free_port)" --user default off --user admin on '>secret' +@all
  expect "$(health)" "passes: OK"
  break_saving --user admin -a secret
  expect "$(health)" "fails: MISCONF"
}

test_FindsTheMetricsPortInTheFile() {
  private_config "metrics-port $(free_port)" 'metrics-bind 127.0.0.2' 'cluster-enabled yes'
  port=$(($(free_port) + 1)) start ../conf/redis.conf --bind 127.0.0.1
  expect "$(health)" "fails: CLUSTERDOWN"
}

test_PingsOnceTheMetricsPortIsClosed() {
  start --metrics-port "$(free_port)"
  expect "$(cli config set metrics-port 0) $(health)" "OK passes: PONG"
}

run_case() {
  set -e
  export AERIE_VOLUME=$work/$1/data
  mkdir -p "$AERIE_VOLUME"
  mkdir -m 777 "$work/$1/run"
  cd "$AERIE_VOLUME"
  socket=$work/$1/run/s log=$work/$1/log pid=
  trap '[[ -z $pid ]] || { kill -KILL "$pid" && wait "$pid"; } 2>/dev/null || true' EXIT
  "test_$1"
}

# Not as the condition of an `if`, where bash would ignore the failures inside a case.
set +e
status=0
for name in $(compgen -A function test_ | cut -c 6-); do
  echo "[ RUN      ] Image.$name"
  (run_case "$name")
  case $? in
    0) echo "[       OK ] Image.$name" ;;
    *)
      cat "$work/$name/log"
      echo "[  FAILED  ] Image.$name"
      status=1
      ;;
  esac
done
exit "$status"
