"""Lines, tables and findings on the terminal."""

from collections.abc import Iterable, Sequence

from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from superspine.base.findings import Finding

STYLES = {"error": "bold red", "warning": "yellow", "note": "dim"}

console = Console(markup=False, highlight=False, emoji=False)


def say(text: str | Text = "", style: str = "") -> None:
    console.print(text, style=style, soft_wrap=True)


def show_table(columns: Sequence[str], rows: Sequence[Sequence[str]], most: int = 1000) -> None:
    """A column whose heading starts with ">" is aligned right."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for column in columns:
        justify: JustifyMethod = "right" if column.startswith(">") else "left"
        table.add_column(column.lstrip(">"), justify=justify, overflow="fold")
    shown = rows if len(rows) <= most else rows[: most - 1]
    for row in shown:
        table.add_row(*row)
    if len(shown) < len(rows):
        table.add_row(f"and {len(rows) - len(shown)} more", style="dim")
    console.print(table)


def show_findings(findings: Iterable[Finding], hints: bool = False) -> None:
    for finding in findings:
        place = f" ({finding.place})" if finding.place else ""
        label = (finding.severity, STYLES[finding.severity])
        say(Text.assemble(label, f": {finding.message}", (place, "dim")))
        if finding.hint and (hints or finding.severity == "error"):
            say(f"  {finding.hint}")
