"""Measures Aerie's longest turn of the event loop, and a client's longest wait, during each kind of long work."""

import contextlib
import time

from harness import CORES, FOREVER, Load, Server, aerie, option_parser, positive, run, wait_until

STRING = "SET key:{next} {bytes:32}"


def counted_memory(server):
    """What maxmemory goes by."""
    memory = server.info("memory")
    return int(memory["used_memory"]) - int(memory["mem_not_counted_for_evict"])


def wait_for(server, section, **fields):
    wait_until(lambda: fields.items() <= server.info(section).items(), fields)


def settle(server):
    """Waits until nothing is being freed, compacted or given back."""
    def is_at_rest():
        before = server.info("memory")
        time.sleep(1.2)
        after = server.info("memory")
        return (after["lazyfree_pending_objects"] == after["active_defrag_running"] == "0"
                and int(after["allocator_resident"]) >= int(before["allocator_resident"]))
    wait_until(is_at_rest, "the memory to settle")


@contextlib.contextmanager
def watched(server, name, keys=100_000):
    """One client goes on writing, 16 requests at a time, while the block runs."""
    server.cli("config", "resetstat")
    bystander = Load(server, [f"SET key:{{any:{keys}}} {{bytes:32}}"], connections=1, pipeline=16, milliseconds=FOREVER)
    start = time.monotonic()
    try:
        yield
    finally:
        wait = bystander.stop()["longest_wait"]
    info = server.info("stats", "debug")
    print(f"| {name} | {time.monotonic() - start:.0f} | {int(info['eventloop_cycles']):,} | "
          f"{info['eventloop_cycles_over_1ms_cpu']} | {int(info['eventloop_cpu_max']) / 1000:.2f} | {wait:.1f} |", flush=True)


def time_the_machine(seconds=10):
    """A virtual machine's own stalls can be counted as the CPU time of whichever thread they meet."""
    end, last, steps = time.monotonic() + seconds, time.thread_time(), []
    while time.monotonic() < end:
        before, last = last, time.thread_time()
        if last - before > 0.0001:
            steps.append(1000 * (last - before))
    print(f"| no server: a loop that only reads the clock | {seconds} | | {sum(step > 1 for step in steps)} | "
          f"{max(steps, default=0):.2f} | |")


def on_strings(server, keys):
    with watched(server, "nothing"):
        time.sleep(5)
    with watched(server, f"growth to {keys / 1e6:g} M keys"):
        Load(server, [STRING], connections=1, pipeline=64, requests=keys, milliseconds=FOREVER).result()
    with watched(server, "`BGSAVE` of them", keys):
        server.cli("bgsave")
        wait_for(server, "persistence", rdb_bgsave_in_progress="0")
    with watched(server, "an AOF rewrite", keys):
        server.cli("config", "set", "auto-aof-rewrite-percentage", 0, "appendonly", "yes")
        wait_for(server, "persistence", aof_rewrite_in_progress="0", aof_rewrite_scheduled="0")
    server.cli("config", "set", "appendonly", "no")
    with contextlib.ExitStack() as stack, watched(server, "a full sync", keys):
        server.attach_replica(stack)
    limit = counted_memory(server) // 2
    with watched(server, "eviction of half of them, and compaction"):
        server.cli("config", "set", "maxmemory-policy", "allkeys-lru", "maxmemory", limit)
        wait_until(lambda: counted_memory(server) <= limit + 65536, "eviction")
        settle(server)
    server.cli("config", "set", "maxmemory", 0)
    with watched(server, "`FLUSHALL` of the rest"):
        server.cli("flushall")
        settle(server)


def on_others(server, keys):
    server.fill(keys * 3 // 10, "SADD big member:{next}")
    with watched(server, f"`DEL` of a set of {keys * 0.3 / 1e6:g} M"):
        server.cli("del", "big")
        settle(server)
    moment = time.time() + 2 + keys / 2e6
    server.fill(keys // 5, f"SET old:{{next}} {{bytes:32}} PXAT {int(moment * 1000)}")
    time.sleep(max(0, moment - 0.3 - time.time()))
    with watched(server, f"{keys / 5e6:g} M keys expiring at once"):
        wait_until(lambda: "expires=0" in server.info("keyspace")["db0"], "expiry")
        settle(server)


def main():
    parser = option_parser("pauses", __doc__, with_peers=False)
    parser.add_argument("--keys", type=positive, default=10_000_000)
    options = parser.parse_args()
    print("| during | seconds | turns | over 1 ms of CPU | longest, ms of CPU | longest wait, ms |")
    print("|---|---:|---:|---:|---:|---:|")
    time_the_machine()
    with contextlib.ExitStack() as stack:
        # Turns are timed in CPU time only while the latency monitor is on.
        server = Server(*aerie(options), stack, "--latency-monitor-threshold", "1000", cores=CORES)
        on_strings(server, options.keys)
        on_others(server, options.keys)


if __name__ == "__main__":
    run(main)
