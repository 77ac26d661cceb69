"""What Superspine tells its user: findings about a design, and the two ways a run can fail."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeVar

from superspine.base.units import plural

Item = TypeVar("Item")
Result = TypeVar("Result")

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True)
class Finding:
    """One thing worth knowing, and the place in the user's file that causes it."""

    code: str
    severity: Severity
    message: str
    hint: str = ""
    file: str | None = None
    line: int | None = None

    @property
    def place(self) -> str:
        if self.line is None:
            return self.file or ""
        return f"{self.file}:{self.line}"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        text = f"{self.severity}: {self.message}"
        if self.place:
            text = f"{self.place}: {text}"
        if self.hint:
            text += f"\n  hint: {self.hint}"
        return text


class InputError(Exception):
    """The input cannot be used. `findings` holds every cause that was found."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        return "\n".join(str(finding) for finding in self.findings)


class MachineError(Exception):
    """The machine or a device failed us; the input may well be fine."""


def refusal(
    code: str, message: str, hint: str = "", file: str | None = None, line: int | None = None
) -> InputError:
    return InputError([Finding(code, "error", message, hint, file, line)])


def by_severity(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)))


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def verdict(findings: Iterable[Finding]) -> str:
    """Of a design's whole check."""
    errors = sum(finding.severity == "error" for finding in findings)
    return f"Not ready: {plural(errors, 'error')}." if errors else "Meets its demand."


def nearest(word: str, choices: Iterable[str]) -> str | None:
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint that offers the nearest choice, or else lists the choices."""
    choices = list(choices)
    match = nearest(word, choices)
    if match is not None:
        return f"Did you mean '{match}'?"
    if not choices:
        return "There is none to choose from."
    return f"Choose from: {listed(choices, 20)}."


def listed(names: Iterable[str], most: int = 4) -> str:
    names = list(names)
    if len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"


def for_each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Like `map`, but one refusal tells of every item that fails."""
    results = []
    problems: list[Finding] = []
    for item in items:
        try:
            results.append(work(item))
        except InputError as error:
            problems.extend(error.findings)
    if problems:
        raise InputError(dict.fromkeys(problems))
    return results
