"""kafka-python's settings: ours, and those that an operator passes through."""

import json
from collections.abc import Mapping
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

MAX_BATCH_BYTES = 256 * 1024

_DEFAULTS = {
    "bootstrap_timeout_ms": 15_000,
    "reconnect_backoff_max_ms": 2_000,
    # Each transaction waits this long if the last one's markers are still being written.
    "retry_backoff_ms": 5,
    "allow_auto_create_topics": False,
    "metrics_enabled": False,
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
    "auto_offset_reset": "none",
    # A fetch that is only partly returned leaves its partition out of the next one.
    "max_poll_records": 2**31,
    "max_partition_fetch_bytes": 8 * 1024 * 1024,
    "fetch_max_bytes": 16 * 1024 * 1024,
    # Long enough to restore a large shard or publish a large window. A dead worker's transaction
    # does not last so long, because its successor ends it.
    "max_poll_interval_ms": 600_000,
    "transaction_timeout_ms": 600_000,
    "linger_ms": 20,
    "batch_size": MAX_BATCH_BYTES,
    "max_request_size": 16 * 1024 * 1024,
}
# Exactly-once delivery or security rests on these, or they have a setting of their own.
_RESERVED = (
    *("acks", "allow_auto", "auto_", "batch_size", "bootstrap_servers", "check_crcs", "client_id"),
    *("enable_auto", "enable_idem", "fetch_max_wait", "group_", "isolation", "kafka_client"),
    *("key_", "value_"),
    *("max_poll_records", "max_request_size", "partition", "retries", "sasl_", "security_"),
    *("session_timeout", "ssl_", "transactional_id"),
)
_KNOWN = (
    KafkaAdminClient.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG
)


def passed_through(given: Mapping[str, Any]) -> dict[str, Any]:
    """Check an operator's settings. Their values stay out of messages: one may be a secret."""
    checked = {}
    for written, value in given.items():
        name = written.replace(".", "_").replace("-", "_")
        if name not in _KNOWN:
            raise ValueError(f"kafka-python has no client setting {written!r}")
        if name.startswith(_RESERVED):
            raise ValueError(f"the client setting {written!r} is set by catd and cannot be passed")
        if isinstance(_KNOWN[name], int | float) or name.endswith("_bytes"):
            try:
                value = json.loads(value) if isinstance(value, str) else value
                float(value)
            except (TypeError, ValueError):
                raise ValueError(f"{written} must be a number, true or false") from None
        elif not isinstance(_KNOWN[name], str | None) or not isinstance(value, str):
            raise ValueError(f"the client setting {written!r} cannot be given as text")
        checked[name] = value
    return checked


def options_for(client: Any, *layers: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the settings that this class of client takes. Later layers win."""
    merged = {name: value for layer in (_DEFAULTS, *layers) for name, value in layer.items()}
    return {name: value for name, value in merged.items() if name in client.DEFAULT_CONFIG}
