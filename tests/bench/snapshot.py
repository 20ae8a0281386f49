"""Measures how long clients wait when a snapshot meets writes to one huge value, of each type."""

import contextlib
import random
import time

import chart
from client import fill_by_script, repeated
from harness import Server, contenders, option_parser, positive, run


def values(items):
    """For each: a Lua statement that adds item `i`, the commands that follow the last, and a write."""
    def any_item():
        return random.randrange(1, items)
    return {
        "list": ("redis.call('RPUSH', 'big', 'item:' .. i)", [], lambda: ("LMOVE", "big", "big", "RIGHT", "LEFT")),
        "set": ("redis.call('SADD', 'big', 'item:' .. i)", [], lambda: ("SREM", "big", f"item:{any_item()}")),
        "hash": ("redis.call('HSET', 'big', 'item:' .. i, i)", [], lambda: ("HINCRBY", "big", f"item:{any_item()}", 1)),
        "sorted set": ("redis.call('ZADD', 'big', i, 'item:' .. i)", [],
                       lambda: ("EVAL", "return redis.call('ZADD', 'big', ARGV[1], ARGV[2])", 0, any_item(), f"item:{any_item()}")),
        "stream": ("redis.call('XADD', 'big', i, 'job', i)",
                   [("XGROUP", "CREATE", "big", "workers", 0), ("XREADGROUP", "GROUP", "workers", "one", "COUNT", items // 20, "STREAMS", "big", ">")],
                   lambda: random.choice([("XREADGROUP", "GROUP", "workers", "two", "COUNT", 1, "STREAMS", "big", ">"),
                                          ("XACK", "big", "workers", any_item() // 20), ("XDEL", "big", any_item())])),
        "string": ("redis.call('APPEND', 'big', redis.sha1hex(i))", [], lambda: ("SETBIT", "big", 320 * any_item(), 1)),
    }


def waits(server, write):
    server.cli("config", "set", "latency-monitor-threshold", 1000)
    server.cli("config", "resetstat")
    with repeated(server, write, ("INCR", "other"), rest=0.0005) as clients:
        server.cli("bgsave")
        while server.info("persistence")["rdb_bgsave_in_progress"] == "1":
            time.sleep(0.5)
    return [client.longest for client in clients]


def main():
    parser = option_parser("snapshot", __doc__)
    parser.add_argument("--items", "--members", type=positive, default=10_000_000)
    options = parser.parse_args()
    servers, rows, turns = contenders(options), {}, {}
    for label, (statement, commands, write) in values(options.items).items():
        for name, binary in servers:
            with contextlib.ExitStack() as stack:
                server = Server(name, binary, stack)
                fill_by_script(server, options.items, statement).send_all(commands)
                for who, wait in zip(("its writer", "another client"), waits(server, write)):
                    rows.setdefault(f"{label}: {who}", []).append(wait)
                if cpu := server.info("debug").get("eventloop_cpu_max"):
                    turns.setdefault(label, [int(cpu) / 1000])
    chart.print_table(chart.Panel("The longest wait in milliseconds", rows, ".0f"), [name for name, _ in servers])
    chart.print_table(chart.Panel("The longest turn in milliseconds of CPU", turns, ".1f"), [servers[0][0]])


if __name__ == "__main__":
    run(main)
