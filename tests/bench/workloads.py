"""Measures requests per second of the server's CPU time under many kinds of load."""

from harness import free_port, output_of, run
from rates import Group, compare_rates, filled, load

BENCHMARK_TESTS = """ping_inline ping_mbulk set get incr lpush rpush lpop rpop sadd hset spop zadd zpopmin lrange_100
    lrange_300 lrange_500 lrange_600 mset xadd""".split()


def strings(count, size, pipeline=256):
    return filled(count, f"SET key:{{next}} {{bytes:{size}}}", pipeline)


def get_and_set(label, keys, size, **options):
    return {f"GET, {label}": load(f"GET key:{keys}", **options),
            f"SET, {label}": load(f"SET key:{keys} {{bytes:{size}}}", **options)}


def make_cache(server):
    server.cli("config", "set", "maxmemory", "64mb", "maxmemory-policy", "allkeys-lru")
    strings(600_000, 100)(server)


def listen_for_tls(server):
    server.tls_port = free_port()
    server.cli("config", "set", "tls-port", server.tls_port)
    strings(100_000, 32)(server)


def tls_flags(folder):
    output_of("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost",
              "-keyout", folder / "key", "-out", folder / "certificate")
    return ["--tls-cert-file", folder / "certificate", "--tls-key-file", folder / "key", "--tls-auth-clients", "no"]


def over_tls(measure):
    return lambda server: measure(server, port=server.tls_port, tls=1)


def benchmark_test(test):
    requests = 4_000 if test.startswith("lrange") else 10_000
    # Debian's redis-benchmark is too old to have this one.
    words = ("xadd", "mystream", "*", "myfield", "xxx") if test == "xadd" else ("-t", test)
    return lambda server: requests / server.benchmark("-n", requests, *words)[0]


GROUPS = [
    Group(strings(200_000, 1000), {**get_and_set("1 KB", "{any:200000}", 1000),
                                   **get_and_set("1 KB, pipeline 16", "{any:200000}", 1000, pipeline=16)}),
    Group(strings(2000, 100_000, 4), {**get_and_set("100 KB", "{any:2000}", 100_000),
                                      "SET, 100 KB, one key": load("SET key:{any:1} {bytes:100000}")}),
    Group(strings(20, 10_000_000, 1), get_and_set("10 MB, 4 connections", "{any:20}", 10_000_000, connections=4)),
    Group(strings(1000, 32), {**get_and_set("1,000 keys", "{any:1000}", 32),
                              **get_and_set("1,000 keys, pipeline 16", "{any:1000}", 32, pipeline=16)}),
    Group(strings(500_000, "16-4096"), {
        f"4 GETs to 1 SET, Zipf keys, 16 B to 4 KB, pipeline {pipeline}":
            load(*["GET key:{zipf:500000}"] * 4, "SET key:{zipf:500000} {bytes:16-4096}", pipeline=pipeline)
        for pipeline in (1, 16)}),
    Group(strings(1_000_000, 32), {
        **get_and_set("1 connection", "{any:1000000}", 32, connections=1),
        **get_and_set("5,000 connections", "{any:1000000}", 32, connections=5000, milliseconds=700),
        "MULTI, SET, GET, INCR, EXEC": load("MULTI", "SET key:{any:1000000} {bytes:32}", "GET key:{any:1000000}",
                                            "INCR count:{any:1000}", "EXEC", pipeline=5),
        "PUBLISH to 1,000 subscribers": load("PUBLISH news {bytes:100}", connections=1, subscribers=1000),
        "PUBLISH to 1,000 subscribers, pipeline 16":
            load("PUBLISH news {bytes:100}", connections=1, pipeline=16, subscribers=1000),
        "PUBLISH to 1,000 subscribers, 20 KB": load("PUBLISH news {bytes:20000}", connections=1, subscribers=1000)}),
    Group(make_cache, {f"SET that evicts, pipeline {pipeline}":
                       load("SET key:{any:100000000} {bytes:100}", pipeline=pipeline) for pipeline in (1, 16)}),
    Group(listen_for_tls, {name: over_tls(measure) for pipeline in (1, 16) for name, measure in
                           get_and_set(f"TLS, pipeline {pipeline}", "{any:100000}", 32, pipeline=pipeline).items()},
          tls_flags),
    Group(lambda server: None, {f"redis-benchmark's {test.upper()}": benchmark_test(test) for test in BENCHMARK_TESTS}),
]


if __name__ == "__main__":
    run(lambda: compare_rates("workloads", __doc__, GROUPS))
