"""Numba's compiler, with its cache wherever there is a place for one."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def cached_jit(function: Function, **options: Any) -> Function:
    compiled = njit(**options)(function)
    # Numba raises this when neither the install nor the user's home can be written to.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
