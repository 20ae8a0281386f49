from metrics_support import MetricsCase, ask
from support import PORT


class MetricsOfANode(MetricsCase):
    def test_a_node_agrees_with_the_exporter(self):
        ask(PORT, "-c", feed="".join(f"SET key:{n} {n}\n" for n in range(30)))
        self.compare_with_exporter(PORT, ["redis_cluster_state", "redis_cluster_slots_ok", "redis_errors_total"])
