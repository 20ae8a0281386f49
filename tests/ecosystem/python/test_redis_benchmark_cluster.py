import unittest

from support import ADDRESS, PORT, output_of


class Benchmark(unittest.TestCase):
    def test_the_default_run_reaches_every_shard_and_meets_no_error(self):
        report = output_of("redis-benchmark", *ADDRESS, "--cluster", "-n", "600", "-c", "6", "--csv")
        self.assertIn("Cluster has 3 master nodes", report)
        self.assertNotRegex(report, "WARNING|ERROR|Error")
        for test in "SET", "SPOP", "ZPOPMIN", "LRANGE_600", "MSET", "XADD":
            self.assertIn(f'\n"{test}', report)
        for port in range(int(PORT), int(PORT) + 3):
            info = output_of("redis-cli", "-p", str(port), "INFO", "commandstats", "errorstats")
            self.assertIn("cmdstat_mset", info)
            self.assertNotIn("errorstat_", info)
