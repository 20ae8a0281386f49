import os
import unittest
from pathlib import Path

from support import URL, cli, eventually, http_get, start

SAMPLES = """
CONFIG SET slowlog-log-slower-than 0 latency-monitor-threshold 1
SET visits 42 EX 1000
RPUSH queue a b c
INCR queue
XADD log 1-0 level info
XGROUP CREATE log readers 0
XREADGROUP GROUP readers ann STREAMS log >
"""


def scrape(port):
    lines = http_get(port, "/metrics")[1].splitlines()
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}


class Exporter(unittest.TestCase):
    def test_a_scrape_has_true_figures_and_logs_no_error(self):
        cli(feed=SAMPLES)
        port = int(os.environ["SPARE_PORT"])
        start(self.addCleanup, "exporter.log", "prometheus-redis-exporter", f"-redis.addr={URL}",
              f"-web.listen-address=127.0.0.1:{port}", "-check-keys=visits,que*", "-check-streams=log",
              "-export-client-list", "-include-config-metrics", "-include-system-metrics")
        metrics = eventually(lambda: scrape(port))

        exact = {
            "redis_up": 1,
            'redis_exporter_last_scrape_error{err=""}': 0,
            'redis_db_keys{db="db0"}': 3,
            'redis_db_keys_expiring{db="db0"}': 1,
            'redis_key_value{db="db0",key="visits"}': 42,
            'redis_key_size{db="db0",key="queue"}': 3,
            'redis_commands_total{cmd="rpush"}': 1,
            'redis_commands_failed_calls_total{cmd="incr"}': 1,
            'redis_errors_total{err="WRONGTYPE"}': 1,
            'redis_stream_group_messages_pending{db="db0",group="readers",stream="log"}': 1,
            "redis_connected_slaves": 0,
        }
        self.assertEqual({name: metrics.get(name) for name in exact}, exact)
        for name in ["memory_used_bytes", "memory_used_rss_bytes", "connected_clients", "commands_processed_total",
                     "net_input_bytes_total", "slowlog_length", "config_maxclients"]:
            self.assertGreater(metrics[f"redis_{name}"], 0, name)
        self.assertNotRegex(Path("exporter.log").read_text(), "level=(warning|error|fatal)")
