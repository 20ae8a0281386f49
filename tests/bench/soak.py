"""Runs a mixed load with expiry, eviction, saves, a replica and clients that come and go.
Fails if the resident set keeps growing, a descriptor leaks, the replica differs or a server stops uncleanly."""

import contextlib
import itertools
import os
import socket
import statistics
import time

from harness import CORES, FOREVER, HOST, Failure, Load, Server, aerie, option_parser, positive, run, wait_until

MIXED = [
    "SET text:{zipf:2000000} {bytes:16-2000}", "GET text:{zipf:2000000}", "DEL text:{any:2000000}",
    "SET brief:{any:1000000} {bytes:16-200} EX 5", "APPEND log:{any:20000} {bytes:8-64}", "INCR count:{zipf:100000}",
    "HSET hash:{zipf:50000} field:{any:300} {bytes:4-100}", "HEXPIRE hash:{zipf:50000} 3 FIELDS 1 field:{any:300}",
    "SADD set:{zipf:50000} member:{any:2000}", "SPOP set:{any:50000}", "EXPIRE set:{any:50000} 10",
    "ZADD board:{zipf:20000} 1{any:1000000} member:{any:2000}", "ZPOPMIN board:{any:20000}",
    "LPUSH queue:{zipf:5000} {bytes:10-300}", "LTRIM queue:{zipf:5000} 0 200", "RPOP queue:{any:5000}",
    "XADD stream:{zipf:2000} MAXLEN ~ 500 * field {bytes:10-100}", "PUBLISH news {bytes:50}",
    "EVAL \"return redis.call('INCRBY', KEYS[1], 2)\" 1 count:{any:100000}",
    "MULTI", "INCR count:{any:100000}", "SET text:{any:2000000} {bytes:100} PX 20000", "EXEC",
]
# Each of these clients leaves without a word, in the middle of something.
VISITS = ["PING\r\n", "SUBSCRIBE news\r\n", "BLPOP nothing 0\r\n", "WATCH count:1\r\nMULTI\r\nINCR count:1\r\n",
          "HELLO 3\r\nCLIENT TRACKING ON\r\nGET text:000000000001\r\n", "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$100000\r\nabc",
          "XREAD BLOCK 0 STREAMS nothing $\r\n", "LRANGE queue:000000000000 0 -1\r\n" * 50]
FLAGS = ["--enable-debug-command", "yes", "--appendonly", "yes"]
TOLERATED_GROWTH = 1.1


def descriptors(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


def is_saving(server):
    info = server.info("persistence")
    return "1" in (info["rdb_bgsave_in_progress"], info["aof_rewrite_in_progress"], info["aof_rewrite_scheduled"])


def visit(server):
    with contextlib.ExitStack() as stack:
        for request in VISITS * 5:
            stack.enter_context(socket.create_connection((HOST, server.port))).sendall(request.encode())
        time.sleep(0.5)


def disturb(primary, replica, seconds):
    """Gives the two servers' resident sets, sampled throughout."""
    disturbances = itertools.cycle([("bgsave", "schedule"), ("bgrewriteaof",), ("client", "kill", "type", "replica")])
    samples, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        visit(primary)
        samples.append((primary.resident_bytes(), replica.resident_bytes()))
        if len(samples) % 20 == 0 and not is_saving(primary):
            with contextlib.suppress(Failure):  # An automatic rewrite may have just begun.
                primary.cli(*next(disturbances))
    return zip(*samples)


def digests(primary, replica):
    # The pause also stops expiry and eviction.
    primary.cli("client", "pause", FOREVER, "write")
    wait_until(lambda: replica.info("replication")["master_repl_offset"]
               == primary.info("replication")["master_repl_offset"], "the replica to catch up")
    both = primary.cli("debug", "digest"), replica.cli("debug", "digest")
    primary.cli("client", "unpause")
    return both


def main():
    parser = option_parser("soak", __doc__, with_peers=False)
    parser.add_argument("--minutes", type=positive, default=20)
    parser.add_argument("--maxmemory", default="64mb")
    parser.add_argument("--rest", type=positive, default=20, help="milliseconds between each client's batches")
    parser.add_argument("--allow-growth", action="store_true", help="for sanitizers, which hold on to freed memory")
    options = parser.parse_args()
    faults = []
    with contextlib.ExitStack() as stack:
        primary = Server(*aerie(options), stack, *FLAGS, "--maxmemory", options.maxmemory,
                         "--maxmemory-policy", "allkeys-lru", cores=CORES)
        servers = {"primary": primary, "replica": primary.attach_replica(stack, *FLAGS, cores=CORES)}

        def descriptors_at_rest():
            wait_until(lambda: not any(map(is_saving, servers.values())), "the saves to end")
            time.sleep(2)
            return [descriptors(server) for server in servers.values()]

        open_before = descriptors_at_rest()
        load = Load(primary, MIXED, cores=CORES, connections=10, pipeline=2 * len(MIXED), rest=options.rest,
                    milliseconds=FOREVER * 24)
        try:
            resident = disturb(*servers.values(), 60 * options.minutes)
        finally:
            requests = load.stop()["requests"]
        if len(set(digests(*servers.values()))) > 1:
            faults.append("the replica differs")
        info = primary.info()
        print(f"{requests:,} requests; " + ", ".join(f"{field} {int(info[field]):,}" for field in (
            "total_connections_received", "expired_keys", "evicted_keys", "rdb_saves", "aof_rewrites", "sync_partial_ok",
            "sync_full")))
        for name, sizes, before, after in zip(servers, resident, open_before, descriptors_at_rest()):
            quarters = [statistics.median(sizes[n * len(sizes) // 4:(n + 1) * len(sizes) // 4]) / 2**20 for n in range(4)]
            print(f"{name}: resident MB by quarter {', '.join(f'{size:.0f}' for size in quarters)}; "
                  f"descriptors {before}, then {after}")
            faults += [f"the {name} grows"] * (quarters[3] > TOLERATED_GROWTH * quarters[1] and not options.allow_growth)
            faults += [f"the {name} leaks descriptors"] * (after > before)
        # A build with sanitizers reports leaks as it exits.
        for name, server in servers.items():
            server.process.terminate()
            if server.process.wait(120) != 0:
                faults.append(f"the {name} ended with:\n{(server.folder / 'log').read_text()[-3000:]}")
    if faults:
        raise Failure("; ".join(faults))
    print("No descriptor has leaked, and the replica is equal." + " The resident sets are level." * (not options.allow_growth))


if __name__ == "__main__":
    run(main)
