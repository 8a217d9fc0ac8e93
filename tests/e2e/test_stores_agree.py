"""The embedded store and ClickHouse get the same random data, and must give the same answers.

CORECAST_TEST_SEED picks other data and questions, and CORECAST_TEST_ROUNDS asks more of them.
"""

import os
import unittest
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any, Iterator

from random_questions import Question, random_questions
from random_uploads import Upload, random_uploads
from serving import Reply, Server, wait_until
from stores import Database

SEED = int(os.environ.get("CORECAST_TEST_SEED", 1))
ROUNDS = int(os.environ.get("CORECAST_TEST_ROUNDS", 3))


def content(reply: Reply) -> Any:
    is_json = reply.headers["Content-Type"].startswith("application/json")
    return {"status": reply.status, "body": reply.json() if is_json else reply.body}


def differences(one: Any, other: Any, place: str = "") -> Iterator[str]:
    if isinstance(one, dict) and isinstance(other, dict) and list(one) == list(other):
        for key in one:
            yield from differences(one[key], other[key], f"{place}.{key}")
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other)):
            yield from differences(*pair, f"{place}[{index}]")
    elif one != other:
        yield f"{place} is {one!r:.300} when embedded, and {other!r:.300} in ClickHouse"


def send(server: Server, uploads: list[Upload]) -> None:
    """Several series at a time, so that each store gets them in an order of its own. One series'
    profiles keep theirs, as the types that came last are listed first."""
    def send_in_turn(queue: list[Upload]) -> None:
        for upload in queue:
            reply = upload.send(server)
            assert reply.status == 200, reply.text

    queues = defaultdict(list)
    for place, upload in enumerate(uploads):
        queues[str([upload.query.get(key) for key in ("service", "label", "name")]
                   if upload.query else place)].append(upload)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(send_in_turn, queues.values()))


def answers(server: Server, questions: list[Question]) -> list[Any]:
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(lambda question: content(question.ask(server)), questions))


class AgreementTest(unittest.TestCase):
    """A server's first round of upkeep comes 5 s after its start. So one is filled before that,
    and gets rollups, and the other after it."""

    @classmethod
    def setUpClass(cls) -> None:
        chance = Random(SEED)
        cls.uploads = random_uploads(chance)
        cls.questions = random_questions(chance, cls.uploads, ROUNDS)
        cls.plain_database = Database(cls)
        cls.plain = cls.enterClassContext(Server(*cls.plain_database.flags))
        cls.rolled = cls.enterClassContext(Server(*Database(cls).flags))
        send(cls.rolled, cls.uploads[:-30])
        cls.embedded = cls.enterClassContext(Server(embedded=True))
        send(cls.embedded, cls.uploads)
        cls.expected = answers(cls.embedded, cls.questions)

    def agree(self, server: Server) -> None:
        found = answers(server, self.questions)
        faults = [f"{question}: {fault}"
                  for question, *pair in zip(self.questions, self.expected, found)
                  if (fault := next(differences(*pair), None))]
        self.assertFalse(len(faults), "\n".join([f"with the seed {SEED}:", *faults]))

    def test_every_route_is_asked_and_answers(self) -> None:
        paths = self.embedded.get("/api/v1/openapi.json").json()["paths"]
        routes = {path for path, methods in paths.items() if "get" in methods}
        routes |= {question.path for question in self.questions}
        answered = {question.path for question, answer in zip(self.questions, self.expected)
                    if answer["status"] == 200}
        self.assertEqual(routes - answered, {"/api/v1/openapi.json"})

    def test_without_rollups(self) -> None:
        wait_until(lambda: self.plain_database.count("claims"))
        send(self.plain, self.uploads)
        self.agree(self.plain)

    def test_with_rollups_and_uploads_that_came_after_them(self) -> None:
        wait_until(lambda: self.rolled.metric("corecast_store_compactions_total"))
        send(self.rolled, self.uploads[-40:])
        self.agree(self.rolled)
