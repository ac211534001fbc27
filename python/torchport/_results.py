"""What the functions return and raise. Each class has the fields of its namesake in the C++ library."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin


@dataclass(frozen=True)
class SourceLine:
    """A place in the model's Python. What the file did not record is empty or 0."""

    file: str
    line: int
    column: int
    length: int
    text: str


@dataclass(frozen=True)
class Diagnostic:
    message: str
    where: SourceLine
    module: str
    missing_operator: str
    notes: list[str]
    help: list[str]


class Error(Exception):
    """A refusal. Its text is what the command would have shown."""

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics)


class UsageError(Error, ValueError):
    """Options that make no sense whatever the model is."""


@dataclass(frozen=True)
class File:
    path: Path
    size: int


@dataclass(frozen=True)
class Port:
    name: str
    type: str


@dataclass(frozen=True)
class Summary:
    files: list[File]
    contents: str
    inputs: list[Port]
    outputs: list[Port]
    guards: list[str]
    remarks: list[str]


@dataclass(frozen=True)
class ModelOutcome:
    model: Path
    status: Literal["converted", "up_to_date", "skipped", "failed"]
    summary: Summary
    diagnostics: list[Diagnostic]


@dataclass(frozen=True)
class Comparison:
    case_file: Path
    output: str
    passed: bool
    absolute_error: float
    relative_error: float
    differing: int
    elements: int
    worst_at: list[int]
    actual: str
    expected: str


@dataclass(frozen=True)
class Verification:
    """True if every comparison passed, so that `assert verify(...)` means what it says."""

    passed: bool
    comparisons: list[Comparison]

    def __bool__(self) -> bool:
        return self.passed


def from_json(kind: Any, value: Any) -> Any:
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        return kind(**{field.name: from_json(field.type, value[field.name]) for field in dataclasses.fields(kind)})
    if get_origin(kind) is list:
        return [from_json(get_args(kind)[0], item) for item in value]
    if kind is Path:
        return Path(value)
    if kind is float and value is None:  # JSON has no infinity.
        return math.inf
    return value
