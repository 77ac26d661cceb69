"""A transformer as the matrices that it multiplies."""

from dataclasses import dataclass

from superspine.spec.job import Dimensions

Matrix = tuple[int, int]
"""Its inputs and outputs."""


@dataclass(frozen=True)
class Architecture:
    layers: int
    hidden: int
    ffn: int
    heads: int
    kv_heads: int
    head_dim: int
    vocab: int
    gated: bool = True
    tied: bool = False
    value_dim: int | None = None
    latent: tuple[int, int, int] | None = None
    """Low-rank attention: the rank of queries, that of keys and values, and the rotary width."""
    window: int | None = None
    windowed_share: float = 0
    """Of the layers, those that attend only within the window."""
    experts: int = 0
    top_k: int = 0
    expert_ffn: int = 0
    shared_ffn: int = 0
    expert_layers: int = 0
    other_parameters: int = 0
    """Biases and learnt positions."""

    @property
    def attention(self) -> list[Matrix]:
        queries, value_dim = self.heads * self.head_dim, self.value_dim or self.head_dim
        output = (self.heads * value_dim, self.hidden)
        if self.latent is None:
            return [(self.hidden, queries + 2 * self.kv_heads * self.head_dim), output]
        query_rank, rank, rotary = self.latent
        query = [(self.hidden, query_rank), (query_rank, queries)]
        keys = (rank, self.heads * (self.head_dim - rotary + value_dim))
        queried = query if query_rank else [(self.hidden, queries)]
        return [*queried, (self.hidden, rank + rotary), keys, output]

    def mlp(self, width: int) -> list[Matrix]:
        return [(self.hidden, width * (1 + self.gated)), (width, self.hidden)] if width else []

    @property
    def expert_parameters(self) -> int:
        """Of the routed experts, which `ep` divides."""
        return self.expert_layers * self.experts * size(self.mlp(self.expert_ffn))

    @property
    def parameters(self) -> int:
        dense_layer = size(self.mlp(self.ffn))
        expert_layer = size(self.mlp(self.shared_ffn)) + self.hidden * self.experts
        return (
            self.layers * (size(self.attention) + 2 * self.hidden)
            + (self.layers - self.expert_layers) * dense_layer
            + self.expert_layers * expert_layer
            + self.expert_parameters
            + self.vocab * self.hidden * (2 - self.tied)
            + self.hidden
            + self.other_parameters
        )

    @property
    def active_parameters(self) -> int:
        unused = self.expert_parameters * (self.experts - self.top_k) // max(self.experts, 1)
        return self.parameters - unused


def size(matrices: list[Matrix]) -> int:
    return sum(inputs * outputs for inputs, outputs in matrices)


def from_dimensions(given: Dimensions) -> Architecture:
    expert_ffn = (given.expert_ffn or given.ffn) if given.experts else 0
    return Architecture(
        layers=given.layers,
        hidden=given.hidden,
        ffn=given.ffn,
        heads=given.heads,
        kv_heads=given.kv_heads or given.heads,
        head_dim=given.head_dim or max(given.hidden // given.heads, 1),
        vocab=given.vocab,
        gated=given.mlp == "swiglu",
        tied=given.mlp == "gelu" if given.tied_embeddings is None else given.tied_embeddings,
        experts=given.experts,
        top_k=given.top_k if given.experts else 0,
        expert_ffn=expert_ffn,
        shared_ffn=given.shared_experts * expert_ffn,
        expert_layers=max(given.layers - given.dense_layers, 0) if given.experts else 0,
    )
