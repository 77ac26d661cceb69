"""How commands load a design, show progress, and end."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from superspine.base import progress
from superspine.base.files import InputFiles
from superspine.base.findings import Finding, InputError, MachineError, has_error
from superspine.base.results import json_text, to_json
from superspine.cli.pace import showing_progress

if TYPE_CHECKING:
    from superspine.design.design import Design

EXIT_FINDING = 1
EXIT_INPUT = 2
EXIT_MACHINE = 3
MOST_ERRORS = 100
MACHINE_FAILURES = (MachineError, OSError, MemoryError)


def load_design(
    region: Path, settings: list[str] | None, lock: Path | None = None, allow_moves: bool = False
) -> "Design":
    from superspine.workload.demand import load_inputs

    inputs = replace(load_inputs(region, settings or (), lock), allow_moves=allow_moves)
    progress.report("Designing")
    from superspine.design.design import design_region

    return design_region(inputs)


def print_json(result: object) -> None:
    print(json_text(result), end="")


def finish(findings: Iterable[Finding]) -> NoReturn:
    raise typer.Exit(EXIT_FINDING if has_error(findings) else 0)


def conclude(
    facts: object,
    lines: Iterable[str],
    findings: Sequence[Finding],
    as_json: bool,
    code: int | None = None,
) -> NoReturn:
    """Print the facts as JSON, or else the findings and then the lines, and exit."""
    from superspine.cli.terminal import say, show_findings

    if as_json:
        print_json(to_json(facts) | {"findings": findings})
    else:
        show_findings(findings)
        for line in lines:
            say(line)
    if code is not None:
        raise typer.Exit(code)
    finish(findings)


@contextmanager
def working(as_json: bool = False) -> Iterator[None]:
    """Show progress on stderr, guard the inputs, and turn expected failures into exit codes."""
    progress.announcer.set(lambda event: print(event, file=sys.stderr, flush=True))
    try:
        with InputFiles().in_use(), showing_progress():
            yield
    except InputError as error:
        _fail(error.findings, as_json, EXIT_INPUT)
    except MACHINE_FAILURES as error:
        _fail((machine_finding(error),), as_json, EXIT_MACHINE)


def machine_finding(error: Exception) -> Finding:
    if isinstance(error, OSError) and error.strerror:
        file = None if error.filename is None else str(error.filename)
        return Finding("machine", "error", error.strerror, file=file)
    return Finding("machine", "error", str(error) or "out of memory")


def _fail(findings: tuple[Finding, ...], as_json: bool, code: int) -> NoReturn:
    for finding in findings[:MOST_ERRORS]:
        print(finding, file=sys.stderr)
    if len(findings) > MOST_ERRORS:
        print(f"and {len(findings) - MOST_ERRORS:,} more", file=sys.stderr)
    if as_json:
        print_json({"findings": findings})
    raise typer.Exit(code)
