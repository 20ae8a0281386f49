"""Measures requests per second of the server's CPU time with a real installation's settings, and where commands compute."""

import hashlib

from client import Client
from harness import free_port, run, wait_until
from rates import Group, compare_rates, filled, load

SESSIONS = 3_000_000
SESSION = f"shop:production:session:{{any:{SESSIONS}}}"
LIMITED = ["--maxmemory", "8gb", "--maxmemory-policy", "allkeys-lru", "--user", "default", "on", "nopass", "~shop:*", "+@all"]
JOB = """'{"task":"resize","queue":"images","input":["photo.jpg",1920,{"format":"webp"}],"urgent":false,"tries":0} '"""
TABLE = "local t = {} for i = 1, 1000 do t[i] = {id = i, name = 'item ' .. i, price = i + 0.25, tags = {'a', 'b'}} end "
SCRIPTS = {
    "retry": "local job = cjson.decode(redis.call('GET', KEYS[1])) job.tries = job.tries + 1 "
             "return redis.call('SET', KEYS[1], cjson.encode(job))",
    "pcall": "return redis.pcall('LLEN', KEYS[1]).err",
    "call": "return redis.call('LLEN', KEYS[1])",
    "cjson": "return #cjson.encode(cjson.decode(redis.call('GET', KEYS[1])))",
    "cmsgpack": "return #cmsgpack.pack(cmsgpack.unpack(redis.call('GET', KEYS[1])))",
}


def script(name, key, **options):
    return load(f"EVALSHA {hashlib.sha1(SCRIPTS[name].encode()).hexdigest()} 1 {key}", **options)


def make_jobs(server):
    server.fill(200_000, f"SET job:{{next}} {JOB}")
    server.cli("eval", TABLE + "redis.call('MSET', 'json', cjson.encode(t), 'msgpack', cmsgpack.pack(t))", 0)
    for text in SCRIPTS.values():
        server.cli("script", "load", text)


def make_node(server):
    server.cli("cluster", "addslotsrange", 0, 16383)
    wait_until(lambda: "cluster_state:ok" in server.cli("cluster", "info"), "the cluster")
    server.fill(5_000_000, "SET key:{next} {bytes:32}")


def make_sketches(server):
    for day in range(30):
        server.fill(20_000, f"PFADD day:{day} {day}:{{next}}")
    for day in range(2):
        server.cli("setbit", f"active:{day}", 2_000_000, 1)


def track_keys(server):
    server.fill(600_000, "SET key:{next} {bytes:32}")
    server.tracker = Client(server)
    server.tracker.must("CLIENT", "TRACKING", "ON")
    for first in range(300_000, 600_000, 1000):
        server.tracker.must("MGET", *(f"key:{number:012}" for number in range(first, first + 1000)))


DAYS = "".join(f" day:{day}" for day in range(30))
GROUPS = [
    Group(filled(SESSIONS, "SET shop:production:session:{next} {bytes:200} EX 3600"), {
        **{f"cache: GET, pipeline {depth}": load(f"GET {SESSION}", pipeline=depth) for depth in (1, 16, 64)},
        "cache: SET EX, pipeline 64": load(f"SET {SESSION} {{bytes:200}} EX 3600", pipeline=64)}, lambda folder: LIMITED),
    Group(make_node, {
        "cluster node: GET, pipeline 64": load("GET key:{any:5000000}", pipeline=64),
        "cluster node: SET, pipeline 64": load("SET key:{any:5000000} {bytes:32}", pipeline=64)},
        lambda folder: ["--cluster-enabled", "yes", "--cluster-port", free_port()]),
    Group(make_jobs, {
        "WRONGTYPE, pipeline 64": load("LLEN job:{any:200000}", pipeline=64, expects_errors=True),
        "a syntax error, pipeline 64": load("SET job value NOW", pipeline=64, expects_errors=True),
        "a bad number, pipeline 64": load("ZADD scores none member", pipeline=64, expects_errors=True),
        "NOGROUP, pipeline 64": load("XREADGROUP GROUP group ann STREAMS none >", pipeline=64, expects_errors=True),
        "a malformed cursor, pipeline 64": load("SCAN start", pipeline=64, expects_errors=True),
        "script: ended by WRONGTYPE, pipeline 16": script("call", "job:{any:200000}", pipeline=16, expects_errors=True),
        "script: WRONGTYPE in redis.pcall, pipeline 16": script("pcall", "job:{any:200000}", pipeline=16),
        "script: recode a JSON job, pipeline 16": script("retry", "job:{any:200000}", pipeline=16),
        "script: recode 1,000 objects with cjson": script("cjson", "json", connections=4),
        "script: the same with cmsgpack": script("cmsgpack", "msgpack", connections=4)}),
    Group(make_sketches, {
        "PFCOUNT of 30": load("PFCOUNT" + DAYS), "PFMERGE of 30": load("PFMERGE month" + DAYS),
        "BITCOUNT of 250 KB": load("BITCOUNT active:0"), "BITOP AND of 250 KB": load("BITOP AND both active:0 active:1")}),
    Group(track_keys, {"SET beside 300,000 tracked keys, pipeline 64": load("SET key:{any:300000} {bytes:32}", pipeline=64)}),
]

if __name__ == "__main__":
    run(lambda: compare_rates("deployed", __doc__, GROUPS))
