"""The commands that help to write a first file: `init` and `schema`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from superspine.base.findings import listed, refusal, suggest
from superspine.cli.common import print_json, working

EXAMPLES = Path(__file__).parent.parent / "examples"
FOLDERS = {
    "Regions": ("", "metro", "search"),
    "A region and its two jobs": ("shared",),
    "Jobs": ("jobs",),
    "Packet scenarios": ("packets",),
    "Operations": ("operations",),
}
# The files beside an example that it, or its page of the manual, reads.
COMPANIONS = {
    "metro": ("h1.csv", "h2.csv", "h3.csv"),
    "brownfield": ("halls.csv", "grown.yaml"),
    "two-jobs": ("pretrain.yaml", "tuning.yaml"),
    "across-bag": ("dsf-and-nsf.yaml",),
}


def _by_kind() -> dict[str, dict[str, Path]]:
    kinds = {
        kind: {path.stem: path for name in names for path in (EXAMPLES / name).glob("*.yaml")}
        for kind, names in FOLDERS.items()
    }
    kinds["Regions"]["brownfield"] = EXAMPLES / "brownfield/region.yaml"
    kinds["A training script"] = {"train": EXAMPLES / "scripts/train.py"}
    return kinds


def examples() -> dict[str, Path]:
    return {name: path for own in _by_kind().values() for name, path in sorted(own.items())}


def _menu() -> str:
    return " ".join(f"{kind}: {', '.join(sorted(own))}." for kind, own in _by_kind().items())


def init(
    example: Annotated[str, typer.Argument(metavar="EXAMPLE", help=_menu())] = "starter",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write it there, with the sheets or jobs that it reads."),
    ] = None,
) -> None:
    """Print a commented file to start from, such as a region or a job.

    With --out it replaces no file.

    Example: superspine init metro --out .
    """
    with working():
        if example not in examples():
            hint = suggest(example, examples())
            raise refusal("unknown-name", f"there is no example {example!r}", hint)
        path, companions = examples()[example], COMPANIONS.get(example, ())
        sources = [path, *map(path.with_name, companions)]
        if out:
            _copy(sources, out)
    if out:
        print(f"Wrote {listed(str(out / source.name) for source in sources)}")
        return
    print(path.read_text("utf-8"), end="")
    if companions:
        whole = f"superspine init {example} --out DIR"
        print(f"note: it goes with {listed(companions)}; `{whole}` writes all", file=sys.stderr)


def _copy(sources: list[Path], folder: Path) -> None:
    from superspine.base.outputs import write_files

    # A file of that name is most likely the example as the user has since edited it.
    taken = [str(folder / own.name) for own in sources if os.path.lexists(folder / own.name)]
    if taken:
        hint = "Give --out another folder. Nothing was written."
        raise refusal("bad-output", f"the example would replace {listed(taken)}", hint)
    write_files(folder, [(source.name, source.read_bytes()) for source in sources])


def schema() -> None:
    """Print the region file's JSON Schema, for editors.

    Example: superspine schema > region.schema.json
    """
    from superspine.spec.schema import region_schema

    print_json(region_schema())
