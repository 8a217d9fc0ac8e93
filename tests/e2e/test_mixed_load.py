"""A server under every kind of work at once. `scripts/test threads` runs it under TSan."""

import http.client
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numbered
from harness import Case
from mixed_load import MixedLoad
from serving import Server, wait_until
from stores import embedded_only

RETENTION = 4
SENDERS = 4


@embedded_only
class MixedLoadTest(Case):
    def test_answers_are_right_while_data_is_compacted_and_expires(self) -> None:
        def has_seen_all() -> bool:
            time.sleep(0.5)
            first = server.get("/api/v1/series", select='{service_name="folded0"}').json()
            return (not first["series"] and all(load.passed[job] >= 2 for job in load.jobs) and
                    server.metric("corecast_store_compactions_total") >= 20 and
                    server.metric("corecast_http_requests_total", status=499) > 0)

        server = self.enterContext(Server("--retention", f"{RETENTION + 1}s",
                                          "--timeline-retention", f"{RETENTION}s"))
        with MixedLoad(server, RETENTION, pace=0.3) as load:
            wait_until(lambda: load.failures or has_seen_all(), 180)
        self.assertEqual(load.failures, [])
        for fault in ("failed_upkeep", "damaged_segments", "failed_writes"):
            self.assertEqual(server.metric(f"corecast_store_{fault}_total"), 0, server.log())

    def test_stopping_in_the_middle_keeps_what_was_acknowledged(self) -> None:
        def send(first: int) -> None:
            with suppress(OSError, http.client.HTTPException):
                for number in range(first, 5000, SENDERS):
                    if numbered.send(server, number).status == 200:
                        acknowledged.add(number)

        acknowledged: set[int] = set()
        server = self.enterContext(Server())
        with MixedLoad(server, 3600, pace=0.1) as load, ThreadPoolExecutor(SENDERS) as pool:
            pool.map(send, range(SENDERS))
            try:
                wait_until(lambda: load.failures or (load.passed["forecast"] and
                                                     len(acknowledged) >= 100), 180)
            finally:
                load.is_server_leaving = True
                status = server.stop(signal.SIGTERM)
        self.assertEqual((status, load.failures), (0, []), server.log())
        server.start()
        found = numbered.counts(numbered.ask(server))
        self.assertLessEqual(acknowledged, set(found))
        self.assertEqual(set(found.values()), {1})
        self.assertTrue(self.document("store", "check", "--data", server.data)["sound"])
