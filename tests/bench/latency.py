"""Measures latency under a fixed rate of arrivals: half of what the better peer can serve without pipelining."""

import contextlib
import json
import statistics
import subprocess
import time
from pathlib import Path

from client import Client
from harness import CLIENT_CORE, LOAD, SMALL_HASH, Failure, Load, Server, contenders, on, option_parser, positive, run, wait_until

KEYS, HASHES, EXPIRING = 3_000_000, 200_000, 1_000_000
GET = f"GET key:{{any:{KEYS}}}"
MIX = [GET, GET, f"SET key:{{any:{KEYS}}} {{bytes:100}}", GET, f"HGET hash:{{any:{HASHES}}} field5", GET,
       "INCR count:{any:100000}", GET, f"HGETALL hash:{{any:{HASHES}}}", "SET session:{any:1000000000} {bytes:100} EX 3600"]
SECONDS, LEAD_SECONDS = 3, 0.3
PERCENTILES = ("p50", "p99", "p99.9")


def fill(server):
    server.fill(KEYS, "SET key:{next} {bytes:100}")
    server.fill(HASHES, SMALL_HASH)


def capacity(server):
    return Load(server, MIX, milliseconds=2000).result()["requests"] / 2


def arrivals(server, rate, event=lambda: None):
    """The percentiles of a load, in whose first moments the event is set off."""
    words = [Path(LOAD).with_name("aerie-arrivals"), server.port, str(rate), str(SECONDS * 1000), *MIX]
    with subprocess.Popen(words, stdout=subprocess.PIPE, preexec_fn=on(CLIENT_CORE)) as process:
        event()
        report = process.stdout.read()
    if process.returncode != 0 or json.loads(report)["errors"]:
        raise Failure(f"{server.name} met errors")
    return json.loads(report)


def soon(server, *words):
    """An event that sends a command on a connection that is open already, which disturbs the load least."""
    client = Client(server)

    def send():
        time.sleep(LEAD_SECONDS)
        client.must(*words)
    return send


def while_saving(server, rate):
    result = arrivals(server, rate, soon(server, "BGSAVE"))
    wait_until(lambda: server.info("persistence")["rdb_bgsave_in_progress"] == "0", "the save")
    return result


def while_expiring(server, rate):
    moment = time.time() + 5
    server.fill(EXPIRING, f"SET old:{{next}} {{bytes:32}} PXAT {int(moment * 1000)}")
    if time.time() > moment - LEAD_SECONDS:
        raise Failure(f"{server.name} took too long to be given the keys that are to expire")
    time.sleep(moment - LEAD_SECONDS - time.time())
    result = arrivals(server, rate)
    server.fill(EXPIRING, "DEL old:{next}")
    return result


def while_evicting(share):
    def measure(server, rate):
        limit = int(int(server.info("memory")["used_memory"]) * share)
        server.cli("config", "set", "maxmemory-policy", "allkeys-lru")
        result = arrivals(server, rate, soon(server, "CONFIG", "SET", "maxmemory", limit))
        server.cli("config", "set", "maxmemory", 0)
        fill(server)
        return result
    return measure


SITUATIONS = {"plain": arrivals, "during `BGSAVE`": while_saving, "as 1 M keys expire at once": while_expiring,
              "evicting a key for each new one": while_evicting(0.998),
              "evicting a quarter of the data": while_evicting(0.75)}


def prepare(servers):
    """Gives the rate of arrivals."""
    for server in servers:
        fill(server)
    return int(max(capacity(peer) for peer in servers[1:]) / 2)


def medians(measure, servers, rate, round_count):
    """By percentile, a figure for each server."""
    rounds = [[measure(server, rate) for server in servers] for _ in range(round_count)]
    return {name: [statistics.median(one[name] for one in by_server) for by_server in zip(*rounds)] for name in PERCENTILES}


def main():
    parser = option_parser("latency", __doc__)
    parser.add_argument("--only", action="append", metavar="WORD", help="repeatable; only rows whose name has it")
    parser.add_argument("--rounds", type=positive, default=3, help="the median of this many runs is reported")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        servers = [Server(*binary, stack) for binary in contenders(options)]
        rate = prepare(servers)
        print(f"{rate:,} requests a second; {', '.join(PERCENTILES)} in ms\n")
        print(f"| | {' | '.join(server.name for server in servers)} | ratio of p99.9 |\n|---|{'---:|' * (len(servers) + 1)}")
        for name, measure in SITUATIONS.items():
            if not any(word in name for word in options.only or [""]):
                continue
            figures = medians(measure, servers, rate, options.rounds)
            cells = (", ".join(f"{value:.2f}" for value in by_server) for by_server in zip(*figures.values()))
            ours, *peers = figures["p99.9"]
            print(f"| {name} | {' | '.join(cells)} | {min(peers) / ours:.1f} |", flush=True)


if __name__ == "__main__":
    run(main)
