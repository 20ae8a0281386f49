"""Measures how long clients wait when a snapshot meets writes to one huge sorted set."""

import contextlib
import socket
import threading
import time

import chart
from harness import HOST, Server, contenders, option_parser, positive, run

WRITES = {"ZADD": "ZADD big 1 first", "ZADD in EVAL": "EVAL \"return redis.call('ZADD', KEYS[1], 1, 'first')\" 1 big"}


class Client(threading.Thread):
    """Repeats a command whose reply is one line, and keeps its longest wait in milliseconds."""

    def __init__(self, server, command):
        super().__init__(daemon=True)
        self.server, self.request, self.longest, self.done = server, f"{command}\r\n".encode(), 0, False
        self.start()

    def run(self):
        with socket.create_connection((HOST, self.server.port)) as link, link.makefile("rb") as replies:
            while not self.done:
                start = time.monotonic()
                link.sendall(self.request)
                replies.readline()
                self.longest = max(self.longest, 1000 * (time.monotonic() - start))
                time.sleep(0.0005)

    def finish(self):
        self.done = True
        self.join()
        return self.longest


def fill(server, members):
    script = "for i = ARGV[1], ARGV[2] do redis.call('ZADD', KEYS[1], i, 'member:' .. i) end"
    for start in range(0, members, 100_000):
        server.cli("eval", script, 1, "big", start + 1, min(start + 100_000, members))


def waits(server, write):
    writer, bystander = Client(server, write), Client(server, "INCR other")
    server.cli("bgsave")
    while "rdb_bgsave_in_progress:1" in server.cli("info", "persistence"):
        time.sleep(0.5)
    return writer.finish(), bystander.finish()


def main():
    parser = option_parser("snapshot", __doc__)
    parser.add_argument("--members", type=positive, default=10_000_000)
    options = parser.parse_args()
    servers, rows = contenders(options), {}
    for name, binary in servers:
        with contextlib.ExitStack() as stack:
            server = Server(name, binary, stack)
            fill(server, options.members)
            for label, write in WRITES.items():
                for who, wait in zip(("the writer", "another client"), waits(server, write)):
                    rows.setdefault(f"{label}: {who}", []).append(wait)
    chart.print_table(chart.Panel("The longest wait in milliseconds", rows, ".0f"), [name for name, _ in servers])


if __name__ == "__main__":
    run(main)
