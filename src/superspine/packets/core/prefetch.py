"""The processor's prefetch instruction. A large run waits on memory more than on anything else."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _prefetch(_context: Any, table: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = context.make_array(table)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(rows, [arguments[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every cache level, as data.
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(table, row), emit


# Numba supplies the first argument.
prefetch = cast(Callable[[object, int], None], intrinsic(_prefetch))
"""`prefetch(table, row)`. A row that does not exist does no harm."""
