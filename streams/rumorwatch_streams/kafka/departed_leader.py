"""Frees a consumer group that waits for a leader who has left.

If a group's leader leaves during a rebalance, Tansu 0.6.0 names it as the leader for ever, to new
members too. It chooses another only when the leader is a member and misses its heartbeats. So a
waiting member joins once under the leader's id, and lets that membership lapse.
"""

import copy
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from aiokafka.errors import RebalanceInProgressError
from aiokafka.protocol.group import JoinGroupRequest, SyncGroupRequest

log = logging.getLogger(__name__)


class LeaderWatch:
    """Stands in for the method with which aiokafka sends to the group's coordinator.

    It never acts on Apache Kafka, where a new generation follows each rebalance that fails.
    """

    def __init__(self, send: Callable[[Any], Awaitable[Any]]) -> None:
        self._send = send
        self._joined: tuple[int, str] | None = None
        """The generation and its leader."""
        self._was_unassigned = False

    async def __call__(self, request: Any) -> Any:
        answer = await self._send(request)
        if isinstance(request, SyncGroupRequest):
            self._was_unassigned = answer.error_code == RebalanceInProgressError.errno
        elif isinstance(request, JoinGroupRequest) and not answer.error_code:
            joined = answer.generation_id, answer.leader_id
            is_stuck = self._was_unassigned and joined == self._joined
            self._joined, self._was_unassigned = joined, False
            if is_stuck and answer.leader_id != answer.member_id:
                await self._join_as(answer.leader_id, copy.copy(request))
        return answer

    async def _join_as(self, leader: str, request: Any) -> None:
        """It changes nothing if the leader is only slow."""
        log.info("The group %s still waits for its leader, who may have left", request._group)
        request._member_id = leader
        await self._send(request)
