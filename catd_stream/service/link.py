"""The producer's connections, which see what the producer itself does not report."""

from typing import Any

from kafka.errors import KafkaConnectionError
from kafka.future import Future
from kafka.net.compat import KafkaNetClient
from kafka.protocol.producer import AddOffsetsToTxnRequest, AddPartitionsToTxnRequest, EndTxnRequest


class ProducerLink(KafkaNetClient):  # type: ignore[misc]
    """Lets no transaction begin while the one before it may hang; see `unfinished`.

    The two would become one, and aborting the second would take committed records with it.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._ended_on: set[Any] = set()

    def lost(self) -> list[Any]:
        """The connections that broke after a transaction was ended on them."""
        return [connection for connection in self._ended_on.copy() if connection.closed]

    def release(self, connections: list[Any]) -> None:
        self._ended_on.difference_update(connections)

    def send(self, node_id: Any, request: Any, **options: Any) -> Any:
        if isinstance(request, EndTxnRequest):
            self._ended_on.add(self._manager.get_connection(node_id))
        elif (
            isinstance(request, AddPartitionsToTxnRequest | AddOffsetsToTxnRequest) and self.lost()
        ):
            return Future().failure(KafkaConnectionError())  # the producer tries again
        return super().send(node_id, request, **options)

    def await_ready(self, node_id: Any, timeout_ms: int = 30_000) -> bool:
        try:
            return bool(super().await_ready(node_id, timeout_ms))
        except KafkaConnectionError:
            return False  # on an error, the producer drops its request and never answers the caller
