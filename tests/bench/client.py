"""Plain clients, for the benchmarks that time single requests."""

import contextlib
import socket
import threading
import time

from harness import HOST, Failure


def request(*words):
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"".join([b"*%d\r\n" % len(parts), *(b"$%d\r\n%b\r\n" % (len(part), part) for part in parts)])


class Client:
    """Gives each reply's first line, and skips the rest of it."""

    def __init__(self, server):
        self.link = socket.create_connection((HOST, server.port), timeout=120)
        self.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.replies = self.link.makefile("rb")

    def read(self):
        line = self.replies.readline()
        if not line:
            raise Failure("the server has closed a connection")
        if line.startswith(b"$") and int(line[1:]) >= 0:
            self.replies.read(int(line[1:]) + 2)
        for _ in range(int(line[1:]) if line.startswith(b"*") else 0):
            self.read()
        return line

    def send_all(self, commands):
        self.link.sendall(b"".join(request(*words) for words in commands))
        return [self.read() for _ in commands]

    def must(self, *words):
        reply, = self.send_all([words])
        if reply.startswith(b"-"):
            raise Failure(f"{words[0]}: {reply.decode().strip()}")
        return reply


class Repeater(threading.Thread):
    """Repeats a command, or what a function gives, and keeps its longest wait in milliseconds."""

    def __init__(self, server, command, rest):
        super().__init__(daemon=True)
        self.client, self.command, self.rest, self.longest, self.is_done = Client(server), command, rest, 0, False
        self.start()

    def run(self):
        while not self.is_done:
            words = self.command() if callable(self.command) else self.command
            start = time.monotonic()
            self.client.send_all([words])
            self.longest = max(self.longest, 1000 * (time.monotonic() - start))
            time.sleep(self.rest)


@contextlib.contextmanager
def repeated(server, *commands, rest=0):
    repeaters = [Repeater(server, command, rest) for command in commands]
    try:
        time.sleep(0.2)
        yield repeaters
    finally:
        for repeater in repeaters:
            repeater.is_done = True
        for repeater in repeaters:
            repeater.join()


def fill_by_script(server, count, statement):
    """Runs a Lua statement for each `i` from 1 to `count`."""
    client = Client(server)
    for first in range(1, count + 1, 50_000):
        client.must("EVAL", f"for i = {first}, {min(first + 49_999, count)} do {statement} end", 0)
    return client
