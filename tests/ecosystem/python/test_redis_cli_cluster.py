"""`redis-cli --cluster`, while a client writes. scripts/cluster has already run `create` for the three shards."""

import os
import socket
import subprocess
import time
import unittest
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import PATIENCE, PORT, eventually, output_of, start

SHARDS = [int(PORT) + n for n in range(3)]
SPARES = [int(os.environ["SPARE_PORT"]) + n for n in range(2)]


def address(port):
    return f"127.0.0.1:{port}"


def ask(port, *words):
    return output_of("redis-cli", "-p", str(port), *map(str, words)).strip()


def succeeds(*words):
    return subprocess.run(["redis-cli", *map(str, words)], capture_output=True).returncode == 0


def manage(*words):
    return output_of("redis-cli", "--cluster", *map(str, words), "--cluster-yes")


def is_sound():
    return succeeds("--cluster", "check", address(PORT))


def slots_of(port):
    """The slots that a node says are its own."""
    line = next(line for line in ask(port, "CLUSTER", "NODES").splitlines() if "myself" in line)
    ranges = [word.split("-") for word in line.split()[8:]]
    return [slot for ends in ranges for slot in range(int(ends[0]), int(ends[-1]) + 1)]


class Writer:
    """Appends numbers to strings in many slots. It follows redirections and never retries, so any error shows."""

    def __init__(self):
        self.acknowledged = defaultdict(str)
        self.count = 0
        self.is_stopping = False
        self.links = {}

    def send(self, port, line):
        if port not in self.links:
            with socket.create_connection(("127.0.0.1", port), PATIENCE) as link:
                self.links[port] = link.makefile("rw", newline="\r\n")
        link = self.links[port]
        print(line, file=link, flush=True)
        reply = link.readline().strip()
        return link.readline().strip() if reply.startswith("$") and reply != "$-1" else reply

    def call(self, line):
        reply = self.send(int(PORT), line)
        while reply.startswith(("-MOVED", "-ASK")):
            port = int(reply.rpartition(":")[2])
            if reply.startswith("-ASK"):
                self.send(port, "ASKING")
            reply = self.send(port, line)
        return reply

    def run(self):
        while not self.is_stopping:
            key, text = f"key:{self.count % 500}", f"{self.count},"
            reply = self.call(f"APPEND {key} {text}")
            self.acknowledged[key] += text
            assert reply == f":{len(self.acknowledged[key])}", f"{key}: {reply}"
            self.count += 1
            time.sleep(0.0002)

    def close(self):
        for link in self.links.values():
            link.close()


class Management(unittest.TestCase):
    def setUp(self):
        output_of("redis-cli", "--cluster", "call", address(PORT), "FLUSHALL")
        self.writer = Writer()
        self.addCleanup(self.writer.close)
        self.writing = ThreadPoolExecutor().submit(self.writer.run)
        self.addCleanup(setattr, self.writer, "is_stopping", True)
        self.write_every_key()

    def tearDown(self):
        self.write_every_key()
        self.writer.is_stopping = True
        self.writing.result()
        self.assertEqual({key: self.writer.call(f"GET {key}") for key in self.writer.acknowledged}, self.writer.acknowledged)
        self.assertEqual(sum(int(ask(port, "DBSIZE")) for port in SHARDS), 500)
        eventually(is_sound)

    def write_every_key(self):
        goal = self.writer.count + 500
        eventually(lambda: self.writer.count >= goal or self.writing.done())

    def add_node(self, port, *options):
        os.mkdir(str(port))
        flags = ["--bind", "127.0.0.1", "--port", str(port), "--dir", str(port), "--cluster-enabled", "yes", "--save", ""]
        server = start(self.addCleanup, f"{port}.log", os.environ["AERIE_SERVER"], *flags)
        eventually(lambda: server.poll() is not None or succeeds("-p", port, "PING"))
        self.assertIsNone(server.poll(), Path(f"{port}.log").read_text())
        self.assertIn("New node added correctly", manage("add-node", address(port), address(PORT), *options))
        node = ask(port, "CLUSTER", "MYID")
        eventually(lambda: all(node in ask(member, "CLUSTER", "NODES") for member in range(int(PORT), port)))
        eventually(lambda: "cluster_state:ok" in ask(port, "CLUSTER", "INFO") and is_sound())
        return node

    def test_check(self):
        report = manage("check", address(PORT), "--cluster-search-multiple-owners")
        self.assertIn("500 keys in 3 masters", report)
        self.assertIn("All 16384 slots covered", report)

    def test_fix_finishes_a_move_that_was_cut_short(self):
        slot = int(ask(PORT, "CLUSTER", "KEYSLOT", "key:7"))
        source, destination, _ = sorted(SHARDS, key=lambda port: slot not in slots_of(port))
        ask(destination, "CLUSTER", "SETSLOT", slot, "IMPORTING", ask(source, "CLUSTER", "MYID"))
        ask(source, "CLUSTER", "SETSLOT", slot, "MIGRATING", ask(destination, "CLUSTER", "MYID"))
        self.assertFalse(is_sound())
        manage("fix", address(PORT))
        self.assertIn(slot, slots_of(destination))

    def test_reshard(self):
        source, destination = (ask(port, "CLUSTER", "MYID") for port in SHARDS[:2])
        before = len(slots_of(SHARDS[1]))
        manage("reshard", address(PORT), "--cluster-from", source, "--cluster-to", destination, "--cluster-slots", 100)
        self.assertEqual(len(slots_of(SHARDS[1])), before + 100)

    def test_a_shard_is_added_filled_emptied_and_removed(self):
        primary = self.add_node(SPARES[0])
        # With a small weight, since each slot that moves costs several synced writes of nodes.conf.
        manage("rebalance", address(PORT), "--cluster-use-empty-masters", "--cluster-weight", f"{primary}=0.02")
        self.assertGreater(int(ask(SPARES[0], "DBSIZE")), 0)
        eventually(is_sound)

        replica = self.add_node(SPARES[1], "--cluster-slave", "--cluster-master-id", primary)
        eventually(lambda: ask(SPARES[1], "DBSIZE") == ask(SPARES[0], "DBSIZE"))
        manage("del-node", address(PORT), replica)

        manage("rebalance", address(PORT), "--cluster-weight", f"{primary}=0")
        self.assertEqual(slots_of(SPARES[0]), [])
        eventually(is_sound)
        manage("del-node", address(PORT), primary)
        for port in SHARDS:
            self.assertIn("cluster_known_nodes:3", ask(port, "CLUSTER", "INFO"))
