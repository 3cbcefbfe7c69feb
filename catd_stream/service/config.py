"""Everything that `catd run` can be told."""

import re
from typing import Annotated, Any, Literal

import msgspec

from catd_stream.claims import Fields, parse_duration
from catd_stream.engine import Settings
from catd_stream.service.connection import Connection

_MODEL = (
    *("kind", "alpha", "window", "lateness", "close_after", "half_life", "remember"),
    *("per_attribute", "min_confidence"),
)
_TOPIC = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")


class Topics(msgspec.Struct, frozen=True):
    input: str
    control: str
    output: str
    rejects: str
    handoff: str
    state: str
    sums: str

    @property
    def written(self) -> list[str]:
        return [self.output, self.rejects, self.handoff, self.state, self.sums]


class Destination(Connection, kw_only=True):
    """What a producer of claims has to agree on with the service."""

    input: str
    control: str | None = None
    fields: dict[str, str] = msgspec.field(default_factory=dict)

    def field_names(self) -> Fields:
        if unknown := sorted(self.fields.keys() - vars(Fields())):
            raise ValueError(f"fields has {unknown[0]!r}; choose from {', '.join(vars(Fields()))}")
        return Fields(**self.fields)

    @property
    def control_topic(self) -> str:
        """Named by a prefix, so that a prefixed ACL on the claims topic does not cover it."""
        return self.control or f"control.{self.input}"


class Config(Destination, kw_only=True):
    output: str
    kind: str | dict[str, str]
    group: str | None = None
    rejects: str | None = None
    shards: Annotated[int, msgspec.Meta(ge=1, le=4096)] = 6
    session_timeout: str | float = "10s"
    start_from: str | None = None
    serve: str | int | None = None
    serve_names: str = ""
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    alpha: float | None = None
    window: str | float | None = None
    lateness: str | float | None = None
    close_after: str | float | None = None
    half_life: str | float | None = None
    remember: str | float | None = None
    per_attribute: bool | None = None
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.settings()
        self.field_names()
        if not 1 <= parse_duration(self.session_timeout) <= 300:
            raise ValueError("session_timeout must be from 1s to 5m")
        if self.serve_names and self.serve is None:
            raise ValueError("serve_names needs serve")
        topics = msgspec.structs.asdict(self.topics)
        for role, topic in topics.items():
            if not _TOPIC.fullmatch(topic):
                raise ValueError(
                    f"the {role} topic cannot be named {topic!r}: "
                    "Kafka allows up to 249 letters, digits, dots, dashes and underscores"
                )
            if len(roles := [other for other in topics if topics[other] == topic]) > 1:
                raise ValueError(f"{topic!r} cannot be both the {' and the '.join(roles)} topic")

    @property
    def group_id(self) -> str:
        return self.group or f"catd.{self.output}"

    @property
    def topics(self) -> Topics:
        return Topics(
            self.input,
            self.control_topic,
            self.output,
            self.rejects or f"{self.output}.rejects",
            *(f"{self.group_id}.{role}" for role in ("handoff", "state", "sums")),
        )

    def settings(self) -> Settings:
        given: dict[str, Any] = {name: getattr(self, name) for name in _MODEL}
        given = {name: value for name, value in given.items() if value is not None}
        if self.remember == "forever":
            given["remember"] = None
        return Settings(**given)
