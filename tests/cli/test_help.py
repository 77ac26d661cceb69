import re

import typer
from helpers import run

from superspine.cli.main import app


def listed_under_headings(screen):
    """Each heading but `Options`, with the first word of each of its rows."""
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", screen, re.MULTILINE)
    rows = {title: re.findall(r"^  (\S+)", body, re.MULTILINE) for title, body in sections}
    del rows["Options"]
    return rows


def test_every_command_is_under_one_task():
    commands = typer.main.get_command(app).commands
    tasks = listed_under_headings(run("--help").stdout)
    shown = [name for names in tasks.values() for name in names]
    assert sorted(shown) == sorted(set(commands) - {"optimize"})
    assert [title.split()[0] for title in tasks] == [
        "Describe",
        "Find",
        "Prove",
        "Configure",
        "Operate",
        "Train",
    ]


def test_every_help_fits_80_columns_with_no_summary_or_example_cut():
    commands = [([], typer.main.get_command(app))]
    for words, command in commands:
        commands += [
            ([*words, name], own) for name, own in getattr(command, "commands", {}).items()
        ]
        screen = run(*words, "--help").stdout
        assert max(map(len, screen.splitlines())) <= 80, words
        assert not re.search(r"[a-z,]\.\.\.$", screen, re.MULTILINE), words
        assert re.search(r"^  Example: .*\n\n", screen, re.MULTILINE), words
