"""What a page opens with: its conclusion, and what to do next."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from superspine.base.findings import Finding, Severity
from superspine.base.units import plural

MOST_STEPS = 5
_FLAG = re.compile(r"""--set (?:'[^']*'|"'"|[^\s'"])+""")
_FLAGS_AT_END = re.compile(rf"(?: {_FLAG.pattern})+$")


@dataclass(frozen=True)
class Step:
    words: str
    flags: str = ""
    """To add to the command that wrote the page."""


@dataclass(frozen=True)
class Verdict:
    headline: str
    detail: str
    steps: Sequence[Step]
    findings: Sequence[Finding]

    def count(self, severity: str) -> int:
        return sum(found.severity == severity for found in self.findings)

    @property
    def tone(self) -> str:
        if self.count("error"):
            return "bad"
        return "warn" if self.count("warning") else "good"

    @property
    def tally(self) -> str:
        severities = [own for own in ("error", "warning") if self.count(own)]
        return " and ".join(plural(self.count(own), own) for own in severities)

    @property
    def first_steps(self) -> list[Step]:
        return list(dict.fromkeys(self.steps))[:MOST_STEPS]


def first_error(findings: Iterable[Finding]) -> str | None:
    """As a headline."""
    errors = (found for found in findings if found.severity == "error")
    return next((f"Error: {found.message}." for found in errors), None)


def hint_of(finding: Finding) -> Step:
    """With any flags that end it set apart, so that they can be copied alone."""
    flags = _FLAGS_AT_END.search(finding.hint)
    if flags is None:
        return Step(finding.hint)
    return Step(finding.hint[: flags.start()], flags[0].strip())


def each_flag(flags: str) -> list[str]:
    return _FLAG.findall(flags)


def step_for(finding: Finding) -> Step:
    hint = hint_of(finding)
    words = f"Deal with this {finding.severity}: {finding.message}. {hint.words}"
    return Step(words.strip(), hint.flags)


def steps_for(findings: Iterable[Finding], severity: Severity) -> list[Step]:
    return [step_for(finding) for finding in findings if finding.severity == severity]


def in_words(setting: str) -> str:
    """Unlike PATH=VALUE, this does not look like advice."""
    path, _, value = setting.partition("=")
    return f"{path.strip()} is {value.strip() or 'left out'}"


def place_of(finding: Finding) -> str:
    """A value from the command line is a finding's cause, so it is not shown as a flag."""
    if finding.line is None and finding.place.startswith("--set "):
        return f"where {in_words(finding.place.removeprefix('--set '))}"
    return finding.place
