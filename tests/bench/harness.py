"""What the benchmarks share: the servers to compare, and the load that is put on them."""

import argparse
import json
import os
import re
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LOAD = os.environ.get("AERIE_LOAD", ROOT / "build/tests/bench/aerie-load")
HOST = "127.0.0.1"
CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, CLIENT_CORE = {CORES[0]}, {CORES[-1]}
FOREVER = 3_600_000
SMALL_HASH = "HSET hash:{next}" + "".join(f" field{number} {{bytes:6}}" for number in range(8))


class Failure(Exception):
    pass


def output_of(*command, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    if result.returncode != 0:
        raise Failure(f"{command[0]} failed: {(result.stderr + result.stdout).strip()[-500:]}")
    return result.stdout


def on(cores):
    return lambda: os.sched_setaffinity(0, cores)


def free_port():
    with socket.create_server((HOST, 0)) as holder:
        return str(holder.getsockname()[1])


def wait_until(is_done, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not is_done():
        if time.monotonic() > deadline:
            raise Failure(f"gave up waiting for {what}")
        time.sleep(0.1)


class Load:
    """A running aerie-load: see load.cpp for the options, and request_template.h for the templates."""

    def __init__(self, server, templates, cores=CLIENT_CORE, expects_errors=False, **options):
        self.expects_errors = expects_errors
        words = [f"{name}={value}" for name, value in {"port": server.port, "pid": server.process.pid, **options}.items()]
        self.name = f"{server.name}: {templates[0]}"
        self.process = subprocess.Popen([LOAD, *words, *templates], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        preexec_fn=on(cores))

    def result(self):
        with self.process:
            report = self.process.stdout.read()
        if self.process.returncode != 0 or bool(json.loads(report)["errors"]) != self.expects_errors:
            raise Failure(f"{self.name} met {'no ' * self.expects_errors}errors")
        return json.loads(report)

    def stop(self):
        self.process.stdin.close()
        return self.result()


class Server:
    """A server on a free loopback port, which lives as long as `stack`."""

    def __init__(self, name, binary, stack, *flags, cores=SERVER_CORE, environment=None):
        self.name, self.binary, self.port = name, binary, free_port()
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen([binary, "--port", self.port, "--bind", HOST, "--save", "", *flags],
                                            cwd=self.folder, stdout=log, stderr=log, preexec_fn=on(cores),
                                            env={**os.environ, **(environment or {})})
        stack.callback(self.process.wait)
        stack.callback(self.process.kill)
        wait_until(self.answers, f"{name} to start", 30)

    def cli(self, *words, **options):
        return output_of("redis-cli", "-e", "-h", HOST, "-p", self.port, *words, **options).strip()

    def answers(self):
        if self.process.poll() is not None:
            raise Failure(f"{self.name} has stopped:\n{(self.folder / 'log').read_text()[-3000:]}")
        try:
            return self.cli("ping") == "PONG"
        except Failure:
            return False

    def info(self, *sections):
        return dict(line.split(":", 1) for line in self.cli("info", *sections).splitlines() if ":" in line)

    def attach_replica(self, stack, *flags, cores=CLIENT_CORE):
        # It must not be dropped for falling behind.
        self.cli("config", "set", "client-output-buffer-limit", "replica 0 0 0", "repl-diskless-sync-delay", 0)
        replica = Server(self.name, self.binary, stack, *flags, cores=cores)
        replica.cli("replicaof", HOST, self.port)
        wait_until(lambda: replica.info("replication")["master_link_status"] == "up", f"{self.name}'s replica")
        return replica

    def cpu_seconds(self):
        """Of all threads, and in the kernel too."""
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def resident_bytes(self):
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * resource.getpagesize()

    def fill(self, count, template, pipeline=256):
        return Load(self, [template], connections=4, pipeline=pipeline, requests=count, milliseconds=FOREVER).result()

    def rate(self, templates, **options):
        """Requests per second of its CPU time."""
        result = Load(self, templates, **options).result()
        return result["requests"] / result["cpu_seconds"]

    def benchmark(self, *words):
        """Runs one test of redis-benchmark. Gives the CPU time that it cost, and the rate that it saw."""
        before = self.cpu_seconds()
        report = output_of("redis-benchmark", "-h", HOST, "-p", self.port, "--csv", *words,
                           preexec_fn=on(CLIENT_CORE))
        return self.cpu_seconds() - before, float(report.splitlines()[-1].split('","')[1])


def positive(text):
    if int(text) <= 0:
        raise ValueError(text)
    return int(text)


def option_parser(name, description, with_peers=True):
    parser = argparse.ArgumentParser(prog=f"scripts/bench {name}".strip(), description=description,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    if with_peers:
        parser.add_argument("peers", nargs="*", metavar="[NAME=]BINARY",
                            help="the other servers; Redis and Valkey if there are none")
    parser.add_argument("--aerie", metavar="BINARY", default=str(ROOT / "build/aerie-server"), help="the Aerie to measure")
    return parser


def identify(argument):
    """The label and the full path for BINARY or NAME=BINARY."""
    name, _, given = argument.rpartition("=")
    binary = shutil.which(os.path.expanduser(given))
    if not binary:
        raise Failure(f"{given} is not a program")
    if not name:
        version = re.search(r"\d+\.\d+\.\d+", output_of(binary, "--version", timeout=10))
        name = Path(binary).name.removesuffix("-server").capitalize() + (f" {version[0]}" if version else "")
    return name, os.path.abspath(binary)


def aerie(options):
    return identify(f"Aerie={options.aerie}")


def contenders(options):
    peers = options.peers or output_of(
        "bash", "-ec", 'variables=$("$0"); eval "$variables"; echo "$AERIE_REDIS"; echo "$AERIE_VALKEY"',
        ROOT / "scripts/reference-redis").splitlines()
    return [aerie(options), *map(identify, peers)]


def run(main):
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    try:
        main()
    except (Failure, OSError, subprocess.SubprocessError) as error:
        sys.exit(f"bench: {error}")
