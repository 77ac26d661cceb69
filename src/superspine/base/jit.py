"""Numba's compiler, with its cache wherever there is a place for one."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# For code that allocates nothing, where reference counts would cost more than the work.
NO_COUNTS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_CALLED: dict[str, Any] = NO_COUNTS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def cached_jit(function: Function, **options: Any) -> Function:
    try:
        dispatcher = njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the install nor the user's home can be written to.
        dispatcher = njit(**options)(function)
    return cast(Function, dispatcher)


def compiled(function: Function) -> Function:
    """For a function that only compiled code calls, and that allocates nothing."""
    return cast(Function, njit(**_CALLED)(function))


def inlined(function: Function) -> Function:
    return cast(Function, njit(forceinline=True, **_CALLED)(function))


def source_stamp(sources: Iterable[Path]) -> int:
    """Numba's cache notices changes only to a function's own file, and to its closure's values.

    So a function that calls code in other files keeps this in its closure.
    """
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(sources))))
    return int(digest.hexdigest()[:12], 16)


class JitRow(Protocol):
    """A row of a NumPy record array, whose fields Numba gives as attributes."""

    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: float) -> None: ...
