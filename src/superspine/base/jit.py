"""Numba's compiler, with its cache wherever there is a place for one."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

from superspine.base import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# For code that allocates nothing, where reference counts would cost more than the work.
NO_COUNTS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_CALLED: dict[str, Any] = NO_COUNTS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class _Cache(FunctionCache):
    """Numba's own loads the whole compiler first, which takes longer than most of our commands."""

    counts_references = True

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if self.counts_references:
            rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if loaded := self._load_overload(sig, target_context):
                return loaded
        progress.report("Compiling, which is needed only on first use")
        return None


def cached_jit(function: Function, **options: Any) -> Function:
    dispatcher: Any = njit(**options)(function)
    # This fails if neither the install nor the user's home can be written to.
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
        dispatcher._cache.counts_references = options.get("_nrt", True)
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
