#!/usr/bin/env bash
# Usage: tests/packaging/cluster_test.sh SERVER
# Runs scripts/cluster. It prints what GoogleTest would, so that scripts/test counts its cases.
#   AERIE_TEST_PORT  use this port and the next three, instead of looking for free ones
# The cases are called by name.
# shellcheck disable=SC2317
set -euo pipefail

if ! { command -v redis-cli && command -v ss; } &>/dev/null; then
  echo "[ RUN      ] ClusterScript.All"
  echo "Needs redis-cli and ss"
  echo "[  SKIPPED ] ClusterScript.All (0 ms)"
  exit 77
fi

script=$(realpath "$(dirname "$0")/../../scripts/cluster")
AERIE_SERVER=$(realpath "$1")
export AERIE_SERVER
unset REDISCLI_AUTH AERIE_CLUSTER_DIR
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

listeners() {
  ss --no-header --listening --numeric --tcp \
    "( sport >= $port and sport <= $((port + 3)) ) or ( sport >= $((port + 10000)) and sport <= $((port + 10003)) )"
}

# Below the ports that the kernel hands out, and so are the bus's.
port=${AERIE_TEST_PORT:-}
until [[ -n $port && (-n ${AERIE_TEST_PORT:-} || -z $(listeners)) ]]; do port=$((12000 + RANDOM % 8000)); done
export AERIE_CLUSTER_PORT=$port

# start ARGUMENT...  Sets `pid`. With job control the script leads a process group and hears SIGINT, as in a terminal.
start() {
  : >log
  set -m
  env --default-signal=INT "$script" "$@" </dev/null >>log 2>&1 &
  pid=$!
  set +m
  until grep -q 'is ready' log; do
    kill -0 "$pid"
    sleep 0.02
  done
}

press_ctrl_c() {
  kill -INT -- "-$pid"
  wait "$pid"
  pid=
  expect "[$(listeners)]" "[]"
}

cli() { redis-cli -c -p "$port" "$@"; }
expect() { [[ $1 == *"$2"* ]] || { echo "Line ${BASH_LINENO[0]}: expected '$2' in '$1'" && exit 1; }; }
refusal() { timeout 60 "$script" "$@" 2>&1 && echo accepted || echo "status $?"; }
shard_pid() { redis-cli -p "$1" info server | sed -n 's/^process_id:\([0-9]*\).*/\1/p'; }

# In a cluster of three, each of these keys is on another shard.
keeps_data_with() {
  start "$1"
  expect "$(cli set a 1) $(cli set b 2) $(cli set c 3)" "OK OK OK"
  expect "$(cli cluster info)" "cluster_size:$1"
  press_ctrl_c
  start "$1"
  expect "$(cli get a) $(cli get b) $(cli get c)" "1 2 3"
  press_ctrl_c
}

test_KeepsTheDataOfOneShard() { keeps_data_with 1; }
test_KeepsTheDataOfTwoShards() { keeps_data_with 2; }
test_KeepsTheDataOfThreeShards() { keeps_data_with 3; }

test_RefusesWhatDiffersFromTheStoredCluster() {
  export AERIE_CLUSTER_DIR='my data'
  start 1
  expect "$(AERIE_CLUSTER_DIR=other refusal 1)" "port $port is in use"
  press_ctrl_c
  expect "$(refusal 2)" "my data holds a cluster of 1, not 2"
  expect "$(AERIE_CLUSTER_PORT=$((port + 1)) refusal 1)" "starts at port $port, not $((port + 1))"
}

test_RefusesABusyBusPort() {
  "$AERIE_SERVER" --bind 127.0.0.1 --port $((port + 10001)) --save '' >log &
  pid=$!
  until [[ -n $(listeners) ]]; do sleep 0.02; done
  expect "$(refusal 2)" "port $((port + 10001)) is in use"
}

test_RefusesBadArguments() {
  expect "$(refusal)" "usage:"
  expect "$(refusal 0)" "usage:"
  expect "$(refusal 2 redis.conf)" "usage:"
  expect "$(AERIE_CLUSTER_PORT=55535 refusal 2)" "must be from 1 to 55534"
  expect "$(AERIE_SERVER=./missing refusal 1)" "not a program"
  mkdir cluster-data && touch cluster-data/notes
  expect "$(refusal 1)" "was not made by this script"
}

test_StartsAfterAFailedFirstStart() {
  expect "$(refusal 2 --maxmemory lots)" maxmemory
  expect "$(refusal 2 --requirepass secret)" "put it in REDISCLI_AUTH"
  export REDISCLI_AUTH=secret
  start 1 --requirepass secret --maxmemory 7mb
  expect "$(cli config get maxmemory)" 7340032
}

test_StopsTheOthersWhenAShardDies() {
  start 2
  kill -KILL "$(shard_pid $((port + 1)))"
  wait "$pid" || echo "status $?" >>log
  pid=
  expect "$(<log)" "the shard on port $((port + 1)) has stopped"
  expect "$(tail -n 1 log) [$(listeners)]" "status 1 []"
}

test_WaitsForAShardThatCannotSave() {
  start 1
  mkdir "cluster-data/$port/dump.rdb"
  kill -INT -- "-$pid"
  until grep -q 'Waiting for the shard' log; do
    kill -0 "$pid"
    sleep 0.1
  done
  rmdir "cluster-data/$port/dump.rdb"
  press_ctrl_c
  test -f "cluster-data/$port/dump.rdb"
}

run_case() {
  set -e
  mkdir "$work/$1"
  cd "$work/$1"
  : >log
  pid=
  trap '[[ -z $pid ]] || { kill "$pid" && wait "$pid"; } 2>/dev/null || true' EXIT
  "test_$1"
}

# Not as the condition of an `if`, where bash would ignore the failures inside a case.
set +e
status=0
for name in $(compgen -A function test_ | cut -c 6-); do
  echo "[ RUN      ] ClusterScript.$name"
  (run_case "$name")
  case $? in
    0) echo "[       OK ] ClusterScript.$name" ;;
    *)
      cat "$work/$name/log"
      echo "[  FAILED  ] ClusterScript.$name"
      status=1
      ;;
  esac
done
exit "$status"
