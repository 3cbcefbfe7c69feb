"""The clients' connections: quicker to read, and watchful where the producer is not."""

import contextlib
from typing import Any

from kafka.errors import KafkaConnectionError
from kafka.future import Future
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector
from kafka.protocol.producer import AddOffsetsToTxnRequest, AddPartitionsToTxnRequest, EndTxnRequest

_READ_BYTES = 256 * 1024


class _Connections(KafkaConnectionManager):  # type: ignore[misc]
    """The client reads 4 KB at a time, and waits for the interpreter's lock after each read."""

    async def _build_transport(self, node: Any, timeout_at: float | None = None) -> Any:
        transport = await super()._build_transport(node, timeout_at)
        its_own = transport._sock_recv

        def receive() -> Any:
            with contextlib.suppress(OSError):
                if data := transport._sock.recv(_READ_BYTES):
                    return data, None
            return its_own()  # which reports the end or the error

        if not self.ssl_enabled:
            transport._sock_recv = receive
        return transport


class Link(KafkaNetClient):  # type: ignore[misc]
    def __init__(self, **settings: Any) -> None:
        selector = NetworkSelector(**settings)
        super().__init__(selector, _Connections(selector, **settings))


class ProducerLink(Link):
    """Lets no transaction begin while the one before it may hang; see `unfinished`.

    The two would become one, and aborting the second would take committed records with it.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._ended_on: Any = None  # the connection that ended the last transaction

    @property
    def is_in_doubt(self) -> bool:
        """Whether its coordinator may have died while writing markers. It stays so."""
        return self._ended_on is not None and bool(self._ended_on.closed)

    def note_markers_written(self) -> None:
        """Call it only between transactions."""
        if not self.is_in_doubt:
            self._ended_on = None

    def send(self, node_id: Any, request: Any, **options: Any) -> Any:
        if self.is_in_doubt and isinstance(
            request, AddPartitionsToTxnRequest | AddOffsetsToTxnRequest
        ):
            return Future().failure(KafkaConnectionError())
        if isinstance(request, EndTxnRequest) and not self.is_in_doubt:
            self._ended_on = self._manager.get_connection(node_id)
        return super().send(node_id, request, **options)

    def await_ready(self, node_id: Any, timeout_ms: int = 30_000) -> bool:
        try:
            return bool(super().await_ready(node_id, timeout_ms))
        except KafkaConnectionError:
            return False  # on an error, the producer drops its request and never answers the caller
