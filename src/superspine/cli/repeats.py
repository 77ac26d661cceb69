"""A flag that takes one value is refused a second, which the parser would let replace the first."""

from copy import copy
from typing import TYPE_CHECKING

from typer.core import TyperCommand, TyperOption

from superspine.base.findings import listed, refusal
from superspine.cli.common import working

if TYPE_CHECKING:
    from typer._click import Context


class OneValueCommand(TyperCommand):
    def parse_args(self, ctx: "Context", args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            self._refuse_repeats(ctx, list(args))
        return super().parse_args(ctx, args)

    def _refuse_repeats(self, ctx: "Context", args: list[str]) -> None:
        options = [own for own in self.params if isinstance(own, TyperOption)]
        singles = [own for own in options if not own.multiple and not own.is_flag]
        parser = self.make_parser(ctx)
        for option in singles:
            repeating = copy(option)
            repeating.multiple = True
            repeating.add_to_parser(parser, ctx)
        given = parser.parse_args(args)[0]
        for option in singles:
            values = dict.fromkeys(given.get(option.name or "") or ())
            if len(values) > 1:
                message = f"{option.opts[0]} takes one value, and was given {listed(values)}"
                with working(bool(given.get("as_json"))):
                    raise refusal("duplicate", message, "Run the command once for each.")
