#!/bin/sh
# Starts the server as the user redis if it can. docs/install.md describes the variables that it reads.
set -e

volume=${AERIE_VOLUME:-/data}
become_redis='setpriv --reuid redis --regid redis --clear-groups --no-new-privs --'

note() { echo "${0##*/}: $*" >&2; }

can_drop_privileges() { [ -z "$SKIP_DROP_PRIVS" ] && [ "$(id -u)" = 0 ] && $become_redis true 2>/dev/null; }

redis_can() { $become_redis test "$@"; }

# A folder that Docker made on the host belongs to root. A read-only one may serve all the same.
# With the slash, the volume itself may be a link. Those inside it are not followed.
fix_volume() {
  find "$volume/" ! -user redis -exec chown --no-dereference redis:redis {} + ||
    note "could not give all of $volume to the user redis"
}

# Links are not followed, since the server may have been able to make them.
give_to_redis() { [ ! -L "$2" ] && chown --no-dereference redis "$2" && $become_redis chmod "$1" "$2"; }

fix_config() {
  folder=$(dirname "$config")
  # A folder that holds anything else is not ours to change.
  if ! redis_can -x "$folder" && [ "$(ls -A "$folder")" = "${config##*/}" ]; then
    give_to_redis u+rx "$folder"
  fi
  redis_can -r "$config" || { give_to_redis u+r "$config" && redis_can -r "$config"; }
}

# Prints the last value of the setting $1 in the lines that it reads. Quotes are taken off, but escapes are not understood.
last_value() {
  LC_ALL=C sed -En 's/^(\xef\xbb\xbf)?\s*'"$1"'\s+(.*\S)\s*$/\2/Ip' |
    LC_ALL=C sed -En "\${s/^([\"'])(.*)\\1\$/\\2/;p}"
}

# find_setting NAME ARGUMENT...  Sets `value`. As in the server, the flags override the file, and that the defaults.
find_setting() {
  setting=$1
  shift
  value=$({ printf '%s\n' "$AERIE_DEFAULTS" && [ -r "$config" ] && cat "$config"; } | last_value "$setting")
  previous=''
  for word; do
    [ "$previous" != "--$setting" ] || value=$word
    previous=''
    case $word in --*) previous=$(printf %s "$word" | tr '[:upper:]' '[:lower:]') ;; esac
    case $previous in "--$setting "*) value=$(printf '%s\n' "${word#--}" | last_value "$setting") ;; esac
  done
}

# Flags or a configuration file alone are meant for the server.
case $1 in
  '' | -* | *.conf) set -- aerie-server "$@" ;;
esac

# Anything else, such as redis-cli, aerie-admin or a shell, runs as it is.
case ${1##*/} in
  aerie-server | redis-server | valkey-server) ;;
  *) exec "$@" ;;
esac

config=
[ ! -f "$2" ] || config=$2

# aerie-healthcheck reads these from the server's environment. With neither, it would see NOAUTH and never MISCONF.
find_setting requirepass "$@"
[ -z "$value" ] || export AERIE_HEALTHCHECK_PASSWORD="$value"
find_setting metrics-port "$@"
[ -z "$value" ] || export AERIE_HEALTHCHECK_METRICS_PORT="$value"

# Data files are for the server's user alone, unless a umask was chosen.
[ "$(umask)" != 0022 ] || umask 0077

if ! can_drop_privileges; then
  if [ "$(id -u)" = 0 ] && [ ! -w "$volume" ]; then
    note "running as root, but unable to write to $volume. To save there, run as its owner, such as with --user redis"
  fi
  exec "$@"
fi

if [ -z "$SKIP_FIX_PERMS" ]; then
  fix_volume
  if [ -n "$config" ] && ! fix_config 2>/dev/null; then
    note "the user redis cannot read $config, so the server gets it as standard input. CONFIG REWRITE will not work"
    server=$1
    shift 2
    exec $become_redis "$server" - "$@" <"$config"
  fi
fi
exec $become_redis "$@"
