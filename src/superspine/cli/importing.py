"""The commands that read other tools' records."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from superspine.base.findings import refusal
from superspine.cli.common import finish, print_json, working
from superspine.cli.options import AsJson

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def importing() -> None:
    """Read what is already built from NetBox.

    Example: superspine import netbox --url https://netbox.example.com
    """


@app.command()
def netbox(
    role: Annotated[str, typer.Option(help="The role of the border switches.")] = "border",
    url: Annotated[str | None, typer.Option(help="The server. The token is NETBOX_TOKEN.")] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="DIR", help="In place of a server: its CSV exports.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print existing fabrics and spans, for a region file.

    What NetBox does not know is written as "unknown", for you to fill in.

    Example: superspine import netbox --csv exports --role border > halls.yaml
    """
    with working(as_json):
        from superspine.interop.netbox.entries import entries_text, region_entries
        from superspine.interop.netbox.records import read_api, read_exports

        if url and not csv:
            records = read_api(url, role)
        elif csv and not url:
            records = read_exports(csv, role)
        else:
            raise refusal("bad-value", "give one of --url and --csv", "See --help.")
        entries, findings = region_entries(records)
    if as_json:
        print_json(entries | {"findings": findings})
    else:
        print(entries_text(entries), end="")
        for finding in findings:
            print(finding, file=sys.stderr)
    finish(findings)
