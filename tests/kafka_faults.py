"""Faults of Apache Kafka that Tansu lacks, played at the edge of the real clients."""

import asyncio
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from aiokafka.client import AIOKafkaClient
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.protocol.group import JoinGroupRequest, LeaveGroupRequest

from rumorwatch_streams.kafka.agents import run_agents
from rumorwatch_streams.kafka.broker import group_name, topic_name
from rumorwatch_streams.retry import stopping
from rumorwatch_workers.domain.topics import Topic


class Answers:
    """Lets a test change the broker's answers to aiokafka, by the name of the request."""

    def __init__(self, monkeypatch):
        self.changes = {}
        original = AIOKafkaClient.send

        async def send(client, node, request, **options):
            answer = await original(client, node, request, **options)
            if change := self.changes.get(type(request).__name__):
                change(request, answer)
            return answer

        monkeypatch.setattr(AIOKafkaClient, "send", send)

    def fail_fetches(self, code, when=lambda offset: True):
        def change(request, answer):
            wanted = {(name, at[0]): at[1] for name, places in request.topics for at in places}
            for name, places in answer.topics:
                places[:] = [
                    (at[0], code, *at[2:]) if when(wanted[name, at[0]]) else at for at in places
                ]

        self.changes["FetchRequest"] = change

    def remove_up_to(self, start):
        """As retention does."""

        def earliest(_, answer):
            for _, places in answer.topics:
                places[:] = [(*at[:3], start) for at in places]

        self.changes["OffsetRequest"] = earliest
        self.fail_fetches(1, when=lambda offset: offset < start)


def lead_and_leave(settings):
    """A member becomes the leader of the images group, and leaves before it assigns anything."""
    group, assignor = group_name(settings, "images"), RoundRobinPartitionAssignor
    protocols = [(assignor.name, assignor.metadata({topic_name(settings, Topic.IMAGES)}).encode())]

    async def run():
        await (client := AIOKafkaClient(bootstrap_servers=settings.kafka)).bootstrap()
        node, member = client.get_random_node(), ""
        for _ in ("get an id", "join"):
            request = JoinGroupRequest(group, 4000, 4000, member, None, "consumer", protocols)
            member = (joined := await client.send(node, request)).member_id
        assert joined.leader_id == member
        await client.send(node, LeaveGroupRequest(group, member))
        await client.close()

    asyncio.run(run())


@contextmanager
def agents(settings, take=lambda records: None):
    """Faust's agents on a thread. Yields the values that they took, and what ended them."""
    seen = SimpleNamespace(values=[], error=None)

    def note(records):
        take(records)
        seen.values += [record.value for record in records]

    def run():
        try:
            run_agents(
                settings,
                SimpleNamespace(take=note, check_for_flood=lambda: None),
                "images",
                [Topic.IMAGES],
            )
        except Exception as error:
            seen.error = error

    (thread := threading.Thread(target=run)).start()
    try:
        yield seen
    finally:
        stopping.set()
        thread.join()
        stopping.clear()
