"""Nested state, such as an optimizer's, taken apart into tensors and an outline in JSON."""

import hashlib
from collections import Counter
from collections.abc import Mapping, MutableMapping
from typing import Any

import torch

from superspine.checkpoints.codec import Words

Tensors = dict[str, torch.Tensor]


def outline_of(value: Any, tensors: Tensors, name: str = "") -> Any:
    """Each tensor is added to `tensors`, under its path."""
    if isinstance(value, torch.Tensor):
        while name in tensors:
            name += "'"
        tensors[name] = value
        return {"tensor": name}
    inside = f"{name}/" if name else ""
    if isinstance(value, Mapping) and all(isinstance(key, str | int) for key in value):
        pairs = [[key, outline_of(own, tensors, f"{inside}{key}")] for key, own in value.items()]
        # Some of PyTorch's schedulers need theirs back.
        return {"counter" if isinstance(value, Counter) else "dict": pairs}
    if isinstance(value, list | tuple):
        items = [outline_of(own, tensors, f"{inside}{at}") for at, own in enumerate(value)]
        return {"tuple": items} if isinstance(value, tuple) else items
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"cannot save {name or 'the state'}, which is a {type(value).__name__}")


def rebuilt(outline: Any, tensors: Tensors) -> Any:
    if isinstance(outline, list):
        return [rebuilt(own, tensors) for own in outline]
    if not isinstance(outline, dict):
        return outline
    if "tensor" in outline:
        return tensors[outline["tensor"]]
    if "tuple" in outline:
        return tuple(rebuilt(outline["tuple"], tensors))
    if "counter" in outline:
        return Counter(dict(outline["counter"]))
    return {key: rebuilt(own, tensors) for key, own in outline["dict"]}


def check_fit(state: Any, saved: Any, name: str = "") -> None:
    """Nothing in `state` may be left as it was, or be cast, without a word."""
    if isinstance(state, torch.Tensor):
        is_tensor = isinstance(saved, torch.Tensor)
        if not is_tensor or (state.shape, state.dtype) != (saved.shape, saved.dtype):
            raise ValueError(f"{name} has another shape or type in the checkpoint")
    elif isinstance(state, Mapping):
        for key, own in state.items():
            path = f"{name}/{key}" if name else str(key)
            if not isinstance(saved, dict) or key not in saved:
                raise ValueError(f"{path} is not in the checkpoint")
            check_fit(own, saved[key], path)
    elif isinstance(state, list | tuple) and state:
        if not isinstance(saved, list | tuple) or len(saved) != len(state):
            raise ValueError(f"{name} has another length in the checkpoint")
        for at, own in enumerate(state):
            check_fit(own, saved[at], f"{name}/{at}")


def filled(state: Any, saved: Any) -> Any:
    """`state` itself where it can be changed in place, and otherwise what takes its place."""
    if isinstance(state, torch.Tensor):
        state.detach().copy_(saved)
    elif isinstance(state, MutableMapping) and isinstance(saved, dict):
        for key, value in saved.items():
            state[key] = filled(state.get(key), value)
    elif isinstance(state, Mapping) and isinstance(saved, dict):
        return filled(dict(state), saved)
    elif isinstance(state, list | tuple) and state:
        return type(saved)(map(filled, state, saved))
    else:
        return saved
    return state


def words_of(tensor: torch.Tensor) -> Words:
    """A copy in the host's memory."""
    if type(tensor.data) is not torch.Tensor or tensor.layout != torch.strided:
        raise TypeError("only dense tensors can be saved; of a DTensor, give its to_local()")
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype)
    flat.view(tensor.shape).copy_(tensor.detach())
    words: Words = flat.view(torch.uint8).numpy().view(f"i{word_bytes(tensor.dtype)}")
    return words


def word_bytes(dtype: torch.dtype) -> int:
    return min(int(dtype.itemsize), 8)


def tensor_of(words: Words, dtype: torch.dtype, shape: list[int]) -> torch.Tensor:
    if not words.size:
        return torch.empty(shape, dtype=dtype)
    return torch.from_numpy(words.view("u1")).view(dtype).view(shape)


def digest(words: Words) -> str:
    return hashlib.sha256(words.data).hexdigest()
