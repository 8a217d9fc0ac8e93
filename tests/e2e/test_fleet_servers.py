"""Several real servers on one ClickHouse, asked for the fleet at once."""

import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from random_uploads import HOUR, START, recording
from serving import Server
from stores import Database, run_sql

SERVICES = ["cart", "shop", "it's \"odd\" \\", "stock"]
RANGE = {"from": START, "to": START + HOUR}
CLAIMED = "corecast_store_forecasts_claimed_total"
FOUND = "corecast_store_forecasts_found_total"


class SharingTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.database = Database(cls)
        cls.servers = [cls.enterClassContext(Server(*cls.database.flags)) for _ in range(3)]
        for place, service in enumerate(SERVICES):
            for upload in recording(START + 60 * (place + 1), service, "a", 4 + place):
                assert upload.send(cls.servers[place % 3]).status == 200

    def fleet(self, server: Server) -> Any:
        reply = server.get("/api/v1/fleet", **RANGE)
        self.assertEqual(reply.status, 200, reply.text)
        return reply.json()

    def total(self, metric: str) -> float:
        return sum(server.metric(metric) for server in self.servers)

    def test_each_forecast_is_run_once(self) -> None:
        with ThreadPoolExecutor(len(self.servers)) as pool:
            first, *others = pool.map(self.fleet, self.servers)
        self.assertEqual(others, [first, first])
        self.assertCountEqual([service["name"] for service in first["services"]],
                              [*SERVICES, "gateway"])  # the callers, which have only spans
        self.assertGreater(first["saved_cores"], 0)
        counts = (len(SERVICES), 2 * len(SERVICES))
        self.assertEqual((self.total(CLAIMED), self.total(FOUND)), counts)

        with Server(*self.database.flags) as newcomer:
            self.assertEqual(self.fleet(newcomer), first)
            self.assertEqual(newcomer.metric(CLAIMED), 0)

    def test_data_that_cant_be_read_fails_the_fleet(self) -> None:
        """The services are still listed, so the fault comes when one of them is read."""
        table = f"{self.database.name}.words"
        run_sql(self.database.url, f"DETACH TABLE {table}")
        self.addCleanup(run_sql, self.database.url, f"ATTACH TABLE {table}")
        self.assertEqual(self.servers[0].get("/api/v1/fleet/usage", **RANGE).status, 200)
        reply = self.servers[0].get("/api/v1/fleet", **RANGE)
        self.assertEqual(reply.status, 503, reply.text)
        self.assertIn("ClickHouse", reply.json()["error"]["cause"])
