"""Keeps a worker running. After any failure its memory is dropped and restored from Kafka."""

import gc
import random
import time
from collections.abc import Iterator
from typing import Any

from kafka import errors as kafka_errors

from catd_stream.engine import FormatError
from catd_stream.service.checkpoint import OnChanges
from catd_stream.service.cluster import Cluster
from catd_stream.service.config import Config
from catd_stream.service.decoding import compile_decoder
from catd_stream.service.errors import Fatal, Outage
from catd_stream.service.logs import log, redacted
from catd_stream.service.shards import Shards
from catd_stream.service.status import Status
from catd_stream.service.unfinished import new_worker_id
from catd_stream.service.worker import Worker

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0
_ADVICE = {
    (kafka_errors.OffsetOutOfRangeError, kafka_errors.LogTruncationError): (
        "a saved position is no longer in its topic, so records were deleted unread ({}). To go on "
        "without them, move the group's position with kafka-consumer-groups --reset-offsets."
    ),
    (kafka_errors.AuthorizationError,): "Kafka denied access ({}). Grant the service's ACLs.",
    (kafka_errors.SaslAuthenticationFailedError,): "Kafka refused the credentials ({}).",
    (kafka_errors.MessageSizeTooLargeError, kafka_errors.RecordListTooLargeError): (
        "a topic refused a record for its size ({}). Set its max.message.bytes to 1 MiB or more."
    ),
    (kafka_errors.InvalidSessionTimeoutError,): (
        "the brokers do not allow this session_timeout ({}). See group.min.session.timeout.ms."
    ),
    (kafka_errors.InvalidTransactionTimeoutError,): (
        "the brokers' transaction.max.timeout.ms is under ten minutes ({}). "
        "Pass theirs as --client transaction_timeout_ms=N."
    ),
    (kafka_errors.InconsistentGroupProtocolError,): (
        "another application is using this consumer group ({}). Choose another --group."
    ),
    (kafka_errors.KafkaConfigurationError,): "the client settings do not fit together ({}).",
}


def serve(
    config: Config,
    status: Status | None = None,
    on_changes: OnChanges | None = None,
    start_from: Any = None,
) -> None:
    """Run until `status.stop` is set. Raises Fatal when only an operator can help.

    `on_changes` gets each committed table of changed truths, on this thread. `start_from` is
    another model's sources, used only when the group has no state yet.
    """
    status, pause = status or Status(), _FIRST_PAUSE
    names = (config.input, config.topics.control, config.output, config.group_id)
    log.info("reading %s and %s into %s as the group %s", *names)
    compile_decoder()
    gc.freeze()  # or each full collection would stall a turn to walk through numba
    while not status.stop.is_set():
        started, claims, worker_id = time.monotonic(), status.claims, new_worker_id(config)
        status.beat("connecting")
        try:
            with Cluster(config, status, worker_id) as cluster:
                shards = Shards(config, status, start_from)
                Worker(cluster, config, shards, worker_id, on_changes).run()
        except (Fatal, FormatError) as error:
            raise Fatal(redacted(str(error), config.secrets())) from None
        except (kafka_errors.KafkaError, Outage) as error:
            if advice := advice_on(error):
                raise Fatal(redacted(advice, config.secrets())) from None
            status.beat("waiting")
            with status.lock:  # it may hold what was never committed
                status.engine, status.shards = None, ()
            if status.claims > claims or time.monotonic() - started > 2 * _LONGEST_PAUSE:
                pause = _FIRST_PAUSE
            if not status.stop.is_set():
                log.warning("%s; starting again from the last commit in %.1f s", error, pause)
            status.stop.wait(pause * random.uniform(0.8, 1.2))
            pause = min(2 * pause, _LONGEST_PAUSE)
    status.beat("stopped")
    log.info("stopped after %d claims and %d rejects", status.claims, status.rejects.total())


def advice_on(error: BaseException) -> str | None:
    """What to do about a client's error, if trying again will not help."""
    for cause in _causes(error):
        for kinds, advice in _ADVICE.items():
            # The client passes some errors on only as text.
            if isinstance(cause, kinds) or any(kind.__name__ in str(cause) for kind in kinds):
                return advice.format(cause)
    return None


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    for inner in (*error.args, error.__cause__):
        if isinstance(inner, BaseException):
            yield from _causes(inner)
