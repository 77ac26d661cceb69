"""The list of commands in `--help`, grouped by task."""

import sys
from typing import TYPE_CHECKING

from typer.core import TyperGroup

if TYPE_CHECKING:
    from typer._click import Context, HelpFormatter

# In the order in which a region meets them.
TASKS = {
    "Describe what you own": ("init", "import", "schema"),
    "Find the cheapest design": ("optimise", "compare", "worth"),
    "Prove it": ("plan", "check", "whatif", "serve", "simulate"),
    "Configure it": ("export", "diff", "lab"),
    "Operate it": (
        "status",
        "verify",
        "drain",
        "undrain",
        "rollout",
        "history",
        "audit",
        "monitor",
    ),
    "Train on it": ("train", "power", "dimmer"),
}


class CommandsByTask(TyperGroup):
    def format_commands(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        # Padded, so that the summaries of all the groups line up.
        width = max(len(name) for names in TASKS.values() for name in names)
        for task, names in TASKS.items():
            # With no limit, a long first sentence is wrapped and not cut.
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(sys.maxsize))
                for name in names
            ]
            with formatter.section(task):
                formatter.write_dl(rows)
