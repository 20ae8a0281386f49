"""Shared by the checks, which tests/ecosystem/run starts in a folder of their own."""

import http.client
import os
import socket
import subprocess
import time

PORT = os.environ["REDIS_PORT"]
URL = os.environ["REDIS_URL"]
ADDRESS = ["-h", "127.0.0.1", "-p", PORT]
PATIENCE = 120


def eventually(condition):
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.05)
    return value


def start(add_cleanup, log_name, *command):
    """Runs a program in the background, until the clean-up."""
    with open(log_name, "w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT)
    add_cleanup(process.wait, PATIENCE)
    add_cleanup(process.terminate)
    return process


def output_of(*command, feed=""):
    """Runs a program that must succeed, and returns both of its outputs as one."""
    done = subprocess.run(command, input=feed, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


def cli(*arguments, feed=""):
    return output_of("redis-cli", *ADDRESS, *arguments, feed=feed)


def reserve_port(add_cleanup):
    """A free loopback port, which until the clean-up only a server that asks for it by number can have."""
    holder = socket.socket()
    add_cleanup(holder.close)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def http_get(port, path):
    """The status and the body, or None and no body if nothing listens."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    except ConnectionRefusedError:
        return None, ""
    finally:
        connection.close()
