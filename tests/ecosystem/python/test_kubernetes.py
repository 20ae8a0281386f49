"""Plays the kubelet for packaging/kubernetes: runs the pods' commands as plain processes, and sends their probes."""

import os
import re
import unittest
from pathlib import Path

import yaml

from support import PATIENCE, eventually, http_get, output_of, reserve_port, start

MANIFESTS = Path(__file__).parents[3] / "packaging" / "kubernetes"
VARIABLES = {"REDISCLI_AUTH": "two words", "POD_NAME": "pod", "POD_NAMESPACE": "default"}


def spec_of(file, kind, name):
    objects = yaml.safe_load_all((MANIFESTS / file).read_text())
    return next(one["spec"] for one in objects if one["kind"] == kind and one["metadata"]["name"] == name)


def container_of(spec):
    return spec["template"]["spec"]["containers"][0]


class Pod:
    """All pods share this machine, so later flags replace the ports, the addresses and the host name."""

    def __init__(self, case, spec, name):
        self.case, self.container, self.name = case, container_of(spec), name
        self.port, self.bus_port, self.metrics_port = (reserve_port(case.addCleanup) for _ in range(3))
        Path(name).mkdir()
        self.start()

    def start(self):
        values = {one["name"]: VARIABLES[one["name"]] for one in self.container["env"]}
        flags = [re.sub(r"\$\((\w+)\)", lambda match: values[match[1]], word) for word in self.container["args"]]
        self.process = start(
            self.case.addCleanup, f"{self.name}.log", os.environ["AERIE_SERVER"], *flags, "--dir", self.name,
            "--bind", "127.0.0.1", "--port", str(self.port), "--cluster-port", str(self.bus_port),
            "--metrics-bind", "127.0.0.1", "--metrics-port", str(self.metrics_port),
            "--cluster-announce-hostname", "localhost")
        eventually(lambda: self.probe("livenessProbe") == 200)

    def probe(self, kind):
        request, flags = self.container[kind]["httpGet"], self.container["args"]
        port = next(one["containerPort"] for one in self.container["ports"] if one["name"] == request["port"])
        self.case.assertEqual(flags[flags.index("--metrics-port") + 1], str(port))
        return http_get(self.metrics_port, request["path"])[0]

    def is_ready(self):
        return self.probe("readinessProbe") == 200

    def stop(self):
        self.process.terminate()
        self.case.assertEqual(self.process.wait(PATIENCE), 0)

    def ask(self, *words):
        return output_of("redis-cli", "-c", "-p", str(self.port), *words).strip()


class Kubernetes(unittest.TestCase):
    def setUp(self):
        os.environ["REDISCLI_AUTH"] = VARIABLES["REDISCLI_AUTH"]

    def test_one_server_gets_ready_and_keeps_its_data_over_a_restart(self):
        pod = Pod(self, spec_of("aerie.yaml", "StatefulSet", "aerie"), "aerie-0")
        eventually(pod.is_ready)
        self.assertEqual(pod.ask("SET", "greeting", "hello"), "OK")
        pod.stop()
        pod.start()
        eventually(pod.is_ready)
        self.assertEqual(pod.ask("GET", "greeting"), "hello")

    def test_a_cluster_gets_ready_once_joined_and_survives_a_rolling_update(self):
        nodes = spec_of("aerie-cluster.yaml", "StatefulSet", "aerie-cluster")
        pods = [Pod(self, nodes, f"aerie-cluster-{n}") for n in range(nodes["replicas"])]
        # With no pod ready, the cluster could never form without these two.
        self.assertFalse(any(pod.is_ready() for pod in pods))
        self.assertEqual(nodes["podManagementPolicy"], "Parallel")
        self.assertTrue(spec_of("aerie-cluster.yaml", "Service", nodes["serviceName"])["publishNotReadyAddresses"])

        job = container_of(spec_of("aerie-cluster.yaml", "Job", "aerie-cluster-create"))
        self.assertEqual(job["env"][0]["value"].split(), [f"{pod.name}.{nodes['serviceName']}:6379" for pod in pods])
        create = ["env", "NODES=" + " ".join(f"localhost:{pod.port}" for pod in pods), *job["command"]]
        self.assertIn("All 16384 slots covered", output_of(*create))
        eventually(lambda: all(pod.is_ready() for pod in pods))
        self.assertEqual(output_of(*create).split(), ["PONG"] * len(pods))

        self.assertEqual(pods[0].ask("SET", "greeting", "hello"), "OK")
        for pod in reversed(pods):
            pod.stop()
            pod.start()
            eventually(pod.is_ready)
        self.assertEqual(pods[0].ask("GET", "greeting"), "hello")
