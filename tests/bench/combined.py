"""Measures loads in which features meet: garbage, a busy server, snapshots, a slow disk. Less is better in every row."""

import contextlib
import os
import random
import signal
import time
from pathlib import Path

import chart
from client import Client, fill_by_script, repeated
from harness import CORES, HOST, LOAD, Server, contenders, option_parser, run, wait_until

SLOW_DISK = Path(LOAD).with_name("libaerie-slow-disk.so")
SLOW_SCRIPT = ("EVAL_RO", "local sum = 0 for i = 1, 400000 do sum = sum + i % 7 end return sum", 0)
BOARD = "redis.call('ZADD', 'board', i, 'user:' .. i)"
MEMBERS = "redis.call('SADD', 'users', 'user:' .. i)"
QUEUE = "redis.call('RPUSH', 'queue', redis.sha1hex(i))"
STRINGS = "redis.call('SET', 'key:' .. i, redis.sha1hex(i))"
UNION = ("SUNIONSTORE", "copy", "users")


class Rig(contextlib.ExitStack):
    """Starts servers of one kind. They may use all cores, since a peer saves in a child process."""

    def __init__(self, name, binary):
        super().__init__()
        self.name, self.binary = name, binary

    def start(self, *flags, disk_mb_per_second=None):
        slow = {"LD_PRELOAD": str(SLOW_DISK), "AERIE_DISK_RATE": f"{disk_mb_per_second}e6"} if disk_mb_per_second else {}
        server = Server(self.name, self.binary, self, "--repl-diskless-sync-delay", "0", *flags, cores=set(CORES), environment=slow)
        self.callback(end_children, server.process.pid)
        return server


def end_children(pid):
    with contextlib.suppress(OSError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            os.kill(int(child), signal.SIGKILL)


def peak_mb(server):
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{server.process.pid}/status").read_text().splitlines())
    return int(fields["VmHWM"].split()[0]) / 1024


def follow(replica, primary):
    replica.cli("replicaof", HOST, primary.port)
    wait_until(lambda: replica.info("replication")["master_link_status"] == "up", "a full sync")


def seconds_of(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def save(server, meanwhile=lambda: None):
    """For as long as it takes, or five seconds."""
    end = time.monotonic() + 5
    server.cli("bgsave")
    meanwhile()
    wait_until(lambda: time.monotonic() > end or server.info("persistence")["rdb_bgsave_in_progress"] == "0", "the save")


def make_full(server, spare_bytes=0):
    server.cli("config", "set", "maxmemory", int(server.info("memory")["used_memory"]) + spare_bytes)


def new_key():
    return "SET", f"new:{random.getrandbits(60)}", "v" * 1000


def garbage_of_clients(rig):
    server = rig.start()
    fill_by_script(server, 100_000, BOARD)
    with repeated(server, *[("ZUNIONSTORE", "top", 1, "board")] * 2):
        time.sleep(3)
    return peak_mb(server)


def garbage_on_a_replica(rig):
    primary, replica = rig.start(), rig.start()
    client = fill_by_script(primary, 100_000, MEMBERS)
    follow(replica, primary)
    client.send_all([UNION] * 100 + [("WAIT", 1, 60_000)])
    return peak_mb(replica)


def garbage_in_a_replay(rig):
    flags = "--appendonly", "yes", "--auto-aof-rewrite-percentage", "0"
    writer = rig.start(*flags)
    fill_by_script(writer, 100_000, MEMBERS).send_all([UNION] * 100)
    writer.cli("shutdown")
    writer.process.wait()
    return peak_mb(rig.start(*flags, "--dir", writer.folder))


def failing_scripts(rig):
    server = rig.start()
    client = Client(server)
    for _ in range(2000):
        client.send_all([("EVAL", "return cjson.encode({ARGV[1], 0/0})", 0, "x" * 100_000)])
    return peak_mb(server)


def expiry_when_busy(rig):
    server = rig.start("--enable-debug-command", "yes")
    server.cli("debug", "set-active-expire", 0)
    client = fill_by_script(server, 300_000, "redis.call('SET', 'key:' .. i, i, 'PX', 1)")
    with repeated(server, SLOW_SCRIPT, SLOW_SCRIPT):
        client.must("DEBUG", "SET-ACTIVE-EXPIRE", 1)
        return seconds_of(lambda: wait_until(lambda: int(client.must("DBSIZE")[1:]) < 3000, "expiry"))


def full_sync_when_busy(rig):
    primary, replica = rig.start(), rig.start()
    fill_by_script(primary, 500_000, STRINGS)
    with repeated(primary, SLOW_SCRIPT, SLOW_SCRIPT):
        return seconds_of(lambda: follow(replica, primary))


def catching_up_when_busy(rig):
    primary, replica = rig.start(), rig.start()
    client = fill_by_script(primary, 2000, MEMBERS)
    follow(replica, primary)
    client.send_all([UNION, ("WAIT", 1, 5000)])
    with repeated(replica, SLOW_SCRIPT, SLOW_SCRIPT):
        return seconds_of(lambda: client.send_all([UNION] * 1000 + [("WAIT", 1, 60_000)]))


def wait_during_a_save(count, statement, write, first=(), is_busy=False, **disk):
    def measure(rig):
        server = rig.start(**disk)
        fill_by_script(server, count, statement).send_all(first)
        with repeated(server, write, ("SET", "other", 1), *([SLOW_SCRIPT] * 2 if is_busy else [])) as clients:
            save(server)
        return max(client.longest for client in clients[:2])
    return measure


def flush_beside_a_full_cache(rig):
    server = rig.start("--maxmemory-policy", "allkeys-lru")
    other = fill_by_script(server, 2_000_000, STRINGS)
    make_full(server)
    other.send_all([("SELECT", 1), ("SET", "only", 1)])
    with repeated(server, new_key) as (writer,):
        save(server, lambda: other.must("FLUSHDB"))
    return writer.longest


def eviction_of_an_unsaved_value(rig):
    server = rig.start("--maxmemory-policy", "allkeys-lru", disk_mb_per_second=20)
    client = Client(server)
    for _ in range(60):
        client.must("RPUSH", "cold", *(os.urandom(1000) for _ in range(1000)))
    time.sleep(3)
    client.send_all([new_key() for _ in range(500)])
    with repeated(server, new_key) as (writer,):
        save(server, lambda: make_full(server))
    return writer.longest


def overwrites_with_a_slow_disk(rig):
    server = rig.start(disk_mb_per_second=4)
    client, value, keys = Client(server), os.urandom(10_000), list(range(20_000))

    def write_all():
        for first in range(0, len(keys), 20):
            client.send_all([("SET", key, value) for key in keys[first:first + 20]])
    write_all()
    random.shuffle(keys)
    client.must("BGSAVE")
    return seconds_of(write_all) / len(keys) * 1e6


def lag_of_a_saving_replica(rig):
    primary, replica = rig.start(), rig.start(disk_mb_per_second=5)
    follow(replica, primary)
    client, value = Client(primary), os.urandom(50_000)

    def lags(patience):
        for first in range(0, 3000, 100):
            client.send_all([("SET", key, value) for key in range(first, first + 100)] + [("WAIT", 1, patience)])
            sent, applied = (int(server.info("replication")["master_repl_offset"]) for server in (primary, replica))
            yield max(sent - applied, 0) / 1e6
    list(lags(5000))
    replica.cli("bgsave")
    return max(lags(150))


def refusals_with_little_to_evict(rig):
    server = rig.start("--maxmemory-policy", "volatile-lru")
    client = fill_by_script(server, 2_000_000, "redis.call('SET', 'lasting:' .. i, i)")
    time.sleep(1)
    make_full(server, 300_000)
    batches = ([("SET", key, "x" * 100, "EX", 9999) for key in range(first, first + 50)] for first in range(0, 5000, 50))
    return sum(reply.startswith(b"-OOM") for batch in batches for reply in client.send_all(batch))


def script_over_similar_keys(rig):
    server = rig.start()
    client = fill_by_script(server, 20_000, "redis.call('SET', string.format('shop:cache:page:%06d:', i) .. string.rep('x', 77), 1)")
    return 1000 * seconds_of(lambda: client.must("EVAL", "return #redis.call('KEYS', 'shop:*')", 0))


LOADS = {
    "two clients repeat ZUNIONSTORE onto one key: peak MB": garbage_of_clients,
    "SUNIONSTORE onto one key, on a replica: peak MB": garbage_on_a_replica,
    "the same in an AOF replay: peak MB": garbage_in_a_replay,
    "2,000 scripts fail in cjson.encode: peak MB": failing_scripts,
    "busy: 300,000 keys expire, s": expiry_when_busy,
    "busy: a full sync of 500,000 keys, s": full_sync_when_busy,
    "busy: a replica catches up on 1,000 SUNIONSTOREs, s": catching_up_when_busy,
    "saving: ZADD to 3 M members, longest ms": wait_during_a_save(3_000_000, BOARD, ("ZADD", "board", 5, "user:7")),
    "saving: XREADGROUP on 2 M entries, longest ms": wait_during_a_save(
        2_000_000, "redis.call('XADD', 'log', '*', 'job', redis.sha1hex(i))",
        ("XREADGROUP", "GROUP", "workers", "one", "COUNT", 1, "STREAMS", "log", ">"), [("XGROUP", "CREATE", "log", "workers", 0)]),
    "saving and busy: LPUSH to 1 M items, longest ms": wait_during_a_save(1_000_000, QUEUE, ("LPUSH", "queue", "x"), is_busy=True),
    "saving: FLUSHDB of one key beside a full cache, longest ms": flush_beside_a_full_cache,
    "disk of 20 MB/s: LPUSH to 1 M items, longest ms": wait_during_a_save(1_000_000, QUEUE, ("LPUSH", "queue", "x"), disk_mb_per_second=20),
    "disk of 20 MB/s: a full cache evicts a big list, longest ms": eviction_of_an_unsaved_value,
    "disk of 4 MB/s: overwriting 10 KB, µs each": overwrites_with_a_slow_disk,
    "disk of 5 MB/s: lag of a replica that saves, MB": lag_of_a_saving_replica,
    "volatile-lru with 300 KB to evict: writes refused": refusals_with_little_to_evict,
    "a script gets 20,000 long, similar keys, ms": script_over_similar_keys,
}


def main():
    parser = option_parser("combined", __doc__)
    parser.add_argument("--only", metavar="WORD", default="", help="only the rows whose name has this word")
    options = parser.parse_args()
    servers, rows = contenders(options), {}
    for label, measure in LOADS.items():
        for name, binary in servers if options.only in label else []:
            with Rig(name, binary) as rig:
                rows.setdefault(label, []).append(measure(rig))
    chart.print_table(chart.Panel("Less is better", rows, ".1f"), [name for name, _ in servers])


if __name__ == "__main__":
    run(main)
