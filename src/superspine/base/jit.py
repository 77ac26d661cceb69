"""Numba's compiler, with its cache wherever there is a place for one."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_jit(function: Function, **options: Any) -> Function:
    try:
        compiled = njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the install nor the user's home can be written to.
        compiled = njit(**options)(function)
    return cast(Function, compiled)


class JitRow(Protocol):
    """A row of a NumPy record array, whose fields Numba gives as attributes."""

    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: float) -> None: ...
