"""/metrics, beside redis_exporter and under Prometheus itself."""

import json
import os
from pathlib import Path
from urllib.parse import quote

from metrics_support import MetricsCase, ask
from support import PORT, eventually, http_get, reserve_port, start

LOAD = """
CONFIG SET appendonly yes latency-monitor-threshold 1 maxmemory 1gb
SET visits 42 EX 1000
GET visits
GET absent
RPUSH queue a b c
INCR queue
GET
SELECT 3
HSET user name ann
EVAL "local t = redis.call('TIME')[1] while redis.call('TIME')[1] - t < 2 do end" 0
SAVE
"""


class Metrics(MetricsCase):
    @classmethod
    def setUpClass(cls):
        ask(PORT, feed=LOAD)
        cls.replica = reserve_port(cls.addClassCleanup)
        Path("replica").mkdir()
        start(cls.addClassCleanup, "replica.log", os.environ["AERIE_SERVER"], "--bind", "127.0.0.1", "--port",
              str(cls.replica), "--dir", "replica", "--save", "", "--replicaof", "127.0.0.1", PORT)
        eventually(lambda: "state=online" in ask(PORT, "INFO") and "aof_rewrite_in_progress:0" in ask(PORT, "INFO"))
        eventually(lambda: "master_link_status:up" in ask(cls.replica, "INFO"))

    def test_a_primary_agrees_with_the_exporter(self):
        self.compare_with_exporter(PORT, [
            "redis_connected_slave_offset_bytes", "redis_db_avg_ttl_seconds", "redis_errors_total",
            "redis_latency_spike_last", "redis_aof_current_size_bytes", "redis_latency_percentiles_usec"])

    def test_a_replica_agrees_with_the_exporter(self):
        self.compare_with_exporter(self.replica, ["redis_master_link_up", "redis_slave_info"])

    def test_prometheus_scrapes_it_and_answers_a_dashboards_queries(self):
        targets = [f"127.0.0.1:{self.open_metrics(port)}" for port in [PORT, self.replica]]
        job = {"job_name": "aerie", "scrape_interval": "1s", "static_configs": [{"targets": targets}]}
        Path("prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
        port = reserve_port(self.addCleanup)
        start(self.addCleanup, "prometheus.log", "prometheus", "--config.file=prometheus.yml",
              "--storage.tsdb.path=tsdb", f"--web.listen-address=127.0.0.1:{port}")

        def query(text):
            status, body = http_get(port, "/api/v1/query?query=" + quote(text))
            return [float(one["value"][1]) for one in json.loads(body)["data"]["result"]] if status == 200 else []

        eventually(lambda: query("count(count_over_time(redis_up[5m]) >= 3)") == [2])
        self.assertEqual(query("min(up)"), [1])
        self.assertEqual(query("sum by (instance) (redis_db_keys)"), [3, 3])
        self.assertEqual(query("redis_master_link_up"), [1])
        self.assertEqual(query('count(redis_instance_info{role="master"})'), [1])
        self.assertEqual(query("min(rate(redis_commands_processed_total[1m]) >= bool 0)"), [1])
        [script] = query('histogram_quantile(0.5, sum by (le) (aerie_command_duration_seconds_bucket{cmd="eval"}))')
        self.assertGreater(script, 0.25)
        self.assertNotRegex(Path("prometheus.log").read_text(), 'level=(warn|error) component="scrape')
