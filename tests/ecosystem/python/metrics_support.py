"""Compares a server's /metrics with what redis_exporter makes of the same server."""

import re
import subprocess
import unittest

from support import eventually, http_get, output_of, reserve_port, start

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
# The exporter's own commands and connection count in these, between its INFO and its last command.
ITS_COMMANDS = {"info", "client|setname", "config|get", "latency|latest", "latency|histogram", "slowlog|len",
                "slowlog|get", "cluster|info"}
# They rise and fall, with time or with the exporter's own connection.
UNSTEADY = re.compile("redis_(allocator_|mem_(frag|clients|not_counted|cluster_links)|client_recent_|instantaneous_"
                      "|memory_used_(bytes|rss|overhead)|master_last_io|connected_slave_lag|start_time)")
# About the exporter itself, or its misreadings of INFO's keysizes and subexpiry.
NOT_OURS = re.compile(r"redis_(exporter_|target_scrape_|last_key_groups_scrape_|db_keys_cached|db\d+_distrib_)")


def ask(port, *words, feed=""):
    return output_of("redis-cli", "-p", str(port), *map(str, words), feed=feed).strip()


def samples_in(text):
    """The values, by name and set of labels."""
    lines = [SAMPLE.fullmatch(line).groups("") for line in text.splitlines() if not line.startswith("#")]
    samples = {(name, frozenset(LABEL.findall(labels))): float(value) for name, labels, value in lines}
    assert len(samples) == len(lines), "a series comes twice"
    return samples


def types_in(text):
    return dict(re.findall(r"^# TYPE (\w+) (\w+)$", text, re.MULTILINE))


class MetricsCase(unittest.TestCase):
    def open_metrics(self, port):
        metrics_port = reserve_port(self.addCleanup)
        self.assertEqual(ask(port, "CONFIG", "SET", "metrics-port", metrics_port), "OK")
        return metrics_port

    def compare_with_exporter(self, port, expected_names):
        """Each of the exporter's series must be there, with a value from between two scrapes around its own."""
        metrics_port = self.open_metrics(port)
        exporter_port = reserve_port(self.addCleanup)
        start(self.addCleanup, f"exporter-{port}.log", "prometheus-redis-exporter", "-include-system-metrics",
              f"-redis.addr=redis://127.0.0.1:{port}", f"-web.listen-address=127.0.0.1:{exporter_port}",
              "-redis-only-metrics")
        eventually(lambda: http_get(exporter_port, "/metrics")[0])
        ours_before, theirs, ours = (http_get(p, "/metrics")[1] for p in [metrics_port, exporter_port, metrics_port])

        their_types = {name: kind for name, kind in types_in(theirs).items() if not NOT_OURS.match(name)}
        self.assertLessEqual(set(expected_names), set(their_types))
        self.assertEqual(their_types.items() - types_in(ours).items(), set())

        before, after = samples_in(ours_before), samples_in(ours)
        exact = 0
        for (name, labels), value in samples_in(theirs).items():
            if NOT_OURS.match(name):
                continue
            if dict(labels).get("cmd") in ITS_COMMANDS and not name.endswith(("_total", "_count")):
                continue
            if name == "redis_instance_info":
                # Later exporters have this label too.
                labels |= {("master_replid", re.search(r"master_replid:(\w+)", ask(port, "INFO"))[1])}
            with self.subTest(name=name, labels=dict(labels)):
                self.assertTrue((name, labels) in after, "it is missing")
                low, high = sorted([before.get((name, labels), 0), after[name, labels]])
                if name == "redis_connected_clients":
                    self.assertGreaterEqual(value, low + 1)
                elif UNSTEADY.match(name):
                    is_bytes = name.endswith("_bytes") or "_clients_" in name
                    if is_bytes or name == "redis_start_time_seconds":
                        self.assertAlmostEqual(value, high, delta=2 ** 22 if is_bytes else 2)
                else:
                    self.assertTrue(low <= value <= high, f"{value} is not between {low} and {high}")
                    exact += low == high
        print(f"{len(their_types)} metrics in common, and {exact} series with the very same value")
        self.check_with_promtool(ours)

    def check_with_promtool(self, text):
        """Some of the exporter's names break Prometheus's conventions, and that is all that may be wrong."""
        done = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
        remarks = (done.stdout + done.stderr).splitlines()
        about_names = r'redis_\w+ .*("_total" suffix|abbreviated units)'
        self.assertEqual([remark for remark in remarks if not re.match(about_names, remark)], [])
        self.assertEqual(done.returncode, 3 if remarks else 0)
