"""Settings from a YAML file, flat or in the form of ROS parameters, and from `name=value` text."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError
from ..settings import Settings
from .tables import read_text

MAX_BYTES = 2**20
PARAMETERS = "ros__parameters"
ROS_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_settings(path: Path) -> dict[str, Any]:
    """The values that a file sets, whichever nodes it sets them for."""
    try:
        tree = yaml.compose(read_text(path, MAX_BYTES).expandtabs(2), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(f"{path}{f', line {mark.line + 1}' if mark else ''}: this is not valid YAML") from error
    values: dict[str, Any] = {}
    pending, seen = [tree] if tree and tree.value else [], set()
    while pending:
        mapping = pending.pop()
        if not isinstance(mapping, yaml.MappingNode):
            raise InputError(
                f"{path}, line {mapping.start_mark.line + 1}: expected `name: value`, with a space after the colon"
            )
        seen.add(id(mapping))
        for key, node in mapping.value:
            name = _spelled(str(key.value))
            if name.startswith(ROS_OWN) or id(node) in seen or (name == PARAMETERS and not node.value):
                continue
            if not isinstance(node, yaml.ScalarNode):
                pending.append(node)
            elif values.setdefault(name, value := _typed(name, node.value)) != value:
                raise InputError(f"{path} sets {name} to both {values[name]!r} and {value!r}")
    return values


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """The values in texts such as `min_score=0.3`."""
    values = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"expected NAME=VALUE, not {assignment!r}")
        values[_spelled(name)] = _typed(_spelled(name), text.removeprefix("="))
    return values


def _spelled(name: str) -> str:
    return name.strip().removesuffix(":").lower().replace("-", "_")


def _typed(name: str, text: str) -> Any:
    """Text as its setting's type. What does not convert stays text, for `Settings` to refuse by name."""
    kind: Any = next((type(declared.default) for declared in fields(Settings) if declared.name == name), str)
    if kind is bool:
        return _TRUTH.get(text.strip().lower(), text)
    try:
        return kind(text)
    except ValueError:
        return text
