"""Opens and closes clients, and keeps any call on them from hanging unseen."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from typing import Any, Self, TypeVar

from kafka import KafkaAdminClient, KafkaProducer
from kafka import errors as kafka_errors

from catd_stream.service.client_options import options_for, passed_through
from catd_stream.service.connection import Connection
from catd_stream.service.errors import Fatal, Outage
from catd_stream.service.failures import Failures
from catd_stream.service.link import Link, ProducerLink
from catd_stream.service.logs import log
from catd_stream.service.status import Status

Result = TypeVar("Result")

PATIENCE = 120.0  # seconds for which one call may go unanswered
_PATIENCE_WHEN_STOPPING = 5.0
WARN_EVERY = 10.0


class Cluster:
    """A context manager that closes every client it opened."""

    def __init__(self, connection: Connection, status: Status, client_id: str = "catd") -> None:
        self.status = status
        self._connection = connection
        self._passed = passed_through(connection.client)
        self._login = connection.client_options() | {"client_id": client_id}
        self._failures = Failures()
        self._clients: list[Any] = []
        self._admin: Any = None

    def __enter__(self) -> Self:
        logging.getLogger("kafka.net").addHandler(self._failures)
        return self

    def __exit__(self, *_: object) -> None:
        logging.getLogger("kafka.net").removeHandler(self._failures)
        closing = [_in_background(_close, client) for client in self._clients]
        deadline = time.monotonic() + 3
        for closed in closing:
            with contextlib.suppress(Exception):
                closed.result(max(0, deadline - time.monotonic()))

    def open(self, kind: Any, **options: Any) -> Any:
        """Connect a KafkaAdminClient, KafkaConsumer or KafkaProducer."""
        networks: list[Any] = []

        def network(**settings: Any) -> Any:
            networks.append((ProducerLink if kind is KafkaProducer else Link)(**settings))
            return networks[-1]

        options = options_for(kind, options, self._passed, self._login, {"kafka_client": network})
        try:
            client = self.call(lambda: kind(**options))
        except BaseException as error:
            self._clients += networks  # a client that fails to start leaves its thread running
            if isinstance(error, kafka_errors.KafkaTimeoutError):
                raise Outage(self._unreachable()) from None
            raise
        self._clients.append(client)
        return client

    def close(self, client: Any) -> None:
        self._clients.remove(client)
        _in_background(_close, client)

    def ask(self, question: Callable[..., Result], *arguments: Any) -> Result:
        """Call `question(admin_client, *arguments)`, again if a broker has gone or moved."""
        deadline = time.monotonic() + PATIENCE
        self._admin = self._admin or self._open_admin()  # a cluster never reached gets no patience
        while True:
            try:
                self._admin = self._admin or self._open_admin()
                return self.call(question, self._admin, *arguments)
            except (kafka_errors.RetriableError, kafka_errors.UnknownBrokerIdError, Outage):
                if time.monotonic() > deadline or self.status.stop.wait(0.2):
                    raise
                if self._admin:  # it would go on asking the coordinators that it has cached
                    self.close(self._admin)
                    self._admin = None

    def _open_admin(self) -> Any:
        return self.open(KafkaAdminClient, retry_backoff_ms=100)

    def call(
        self,
        request: Callable[..., Result],
        *arguments: Any,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> Result:
        """Wait for a call that the client would let block for ever, saying so meanwhile."""
        answer = _in_background(request, *arguments)
        started, phase = time.monotonic(), self.status.phase
        warn_at = started + 3
        while True:
            if futures.wait([answer], 0.1).done:
                self.status.beat(phase)
                return answer.result()
            if refusal := self._failures.refusal:
                raise Fatal(
                    f"could not log in to Kafka at {self._connection.bootstrap_servers} over "
                    f"{self._connection.protocol}: {refusal}; check credentials and certificates"
                )
            waited = time.monotonic() - started
            if waited > (_PATIENCE_WHEN_STOPPING if self.status.stop.is_set() else PATIENCE):
                raise Outage(self._unreachable())
            self.status.beat()
            meanwhile()
            if time.monotonic() > warn_at:
                warn_at += WARN_EVERY
                self.status.beat("waiting")
                log.warning("%s; still trying after %.0f s", self._unreachable(), waited)

    def _unreachable(self) -> str:
        where = f"{self._connection.bootstrap_servers} over {self._connection.protocol}"
        cause = self._failures.last
        return f"no answer from Kafka at {where}" + (f" ({cause})" if cause else "")


def _in_background(call: Callable[..., Result], *arguments: Any) -> Future[Result]:
    """Not in a pool: the interpreter would wait at exit for a call that never returns."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def _close(client: Any) -> None:
    if not isinstance(client, KafkaProducer):
        client.close()
        return
    # An open transaction would hold back every read_committed reader.
    with contextlib.suppress(Exception):
        _in_background(client.abort_transaction).result(1)
    with contextlib.suppress(kafka_errors.KafkaTimeoutError):
        client.close(timeout=1)
        return
    client._sender.force_close()  # close() gives up before this if it cannot flush
