"""The messages of a bag: through its index, or else as far as a recording that was cut short can be read."""

from __future__ import annotations

import logging
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ..errors import InputError, one_line
from .images import naturally_sorted

ROS2_SUFFIXES = (".mcap", ".db3")
log = logging.getLogger(__name__)


class Topic(NamedTuple):
    """What one topic of a bag holds."""

    kind: str
    messages: int


class _Record(NamedTuple):
    topic: str
    kind: str
    arrived_ns: int
    raw: bytes


class BagStorage:
    """A ROS 1 or ROS 2 bag's topics and messages."""

    def __init__(self, path: Path) -> None:
        self._path, self._store = path, get_typestore(Stores.ROS2_HUMBLE)  # bags before Iron hold no definitions
        self._remnants: list[Path] = []
        try:
            with self._reader() as reader:
                self.topics = {
                    name: Topic(one.msgtype or "", one.msgcount) for name, one in reader.topics.items() if one.msgcount
                }
                self.duration_s = reader.duration * 1e-9
        except Exception as error:  # each storage format raises errors of its own
            files = naturally_sorted(path.iterdir()) if path.is_dir() else [path]
            self._remnants = [file for file in files if file.suffix.lower() in ROS2_SUFFIXES]
            found = [record[:3] for record in self._salvaged()]
            if not found:
                raise InputError(
                    f"{path} is not a readable bag ({one_line(error)[:200]}); if it was cut short, reindex it"
                ) from error
            self.topics = {
                name: Topic(kind, count) for (name, kind), count in Counter(row[:2] for row in found).items()
            }
            self.duration_s = (found[-1][2] - found[0][2]) * 1e-9
            log.warning("%s is truncated or unfinished: reading the %d messages that remain", path, len(found))

    def messages(self, topics: Collection[str]) -> Iterator[tuple[Any, float]]:
        """Each message on these topics, with its time of arrival."""
        try:
            if self._remnants:
                for record in (record for record in self._salvaged() if record.topic in topics):
                    yield self._store.deserialize_cdr(record.raw, record.kind), record.arrived_ns * 1e-9
                return
            with self._reader() as reader:
                for connection, arrived_ns, raw in reader.messages(
                    [one for one in reader.connections if one.topic in topics]
                ):
                    yield reader.deserialize(raw, connection.msgtype), arrived_ns * 1e-9
        except Exception as error:
            raise InputError(f"{self._path} is damaged, and was read only in part: {one_line(error)[:200]}") from error

    def _reader(self) -> AnyReader:
        return AnyReader([self._path], default_typestore=self._store)

    def _salvaged(self) -> Iterator[_Record]:
        for file in self._remnants:
            with suppress(Exception):  # the file ends wherever it first stops making sense
                yield from _mcap_records(file) if file.suffix.lower() == ".mcap" else _sqlite_records(file)


def _mcap_records(path: Path) -> Iterator[_Record]:
    kinds, channels = {}, {}
    with path.open("rb") as file:
        for record in StreamReader(file).records:
            if isinstance(record, Schema):
                kinds[record.id] = record.name
            elif isinstance(record, Channel):
                channels[record.id] = record
            elif isinstance(record, Message):
                channel = channels[record.channel_id]
                yield _Record(channel.topic, kinds[channel.schema_id], record.log_time, record.data)


def _sqlite_records(path: Path) -> Iterator[_Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # makes SQLite accept a file shorter than its header says
        topics = {number: (name, kind) for number, name, kind in database.execute("SELECT id, name, type FROM topics")}
        for number, arrived_ns, raw in database.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
            yield _Record(topics[number][0], topics[number][1], arrived_ns, raw)
