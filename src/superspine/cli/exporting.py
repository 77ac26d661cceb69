"""The command that writes configs."""

from pathlib import Path
from typing import Annotated

import typer

from superspine.cli.common import (
    AsJson,
    OutFolder,
    RegionFile,
    Settings,
    finish,
    load_design,
    print_json,
    working,
)
from superspine.units import plural


def export(
    region: RegionFile,
    to: Annotated[
        str, typer.Option(metavar="TARGET", help="frr, eos, sonic, fboss or containerlab.")
    ],
    out: OutFolder = Path("export"),
    only: Annotated[
        list[str] | None, typer.Option(metavar="SEL", help="Only these switches. Repeats.")
    ] = None,
    macsec_keys: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="SUPERSPINE_MACSEC_CKN=... and SUPERSPINE_MACSEC_CAK=..., "
            "in place of those in the environment.",
        ),
    ] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Write switch configs, from the same policy that the model evaluates.

    Example: superspine export region.yaml --to eos --only plane:hub/1 --out configs
    """
    with working(as_json):
        design = load_design(region, settings)
        from superspine.cli.screens import say, show_findings
        from superspine.export.targets import export_design

        result = export_design(design, to.lower(), out, only or (), macsec_keys)
    if as_json:
        print_json(result.to_json())
    else:
        show_findings(result.findings, hints=True)
        say(f"Wrote {plural(result.files, 'file')} for {plural(result.devices, 'switch')} to {out}")
    finish(result.findings)
