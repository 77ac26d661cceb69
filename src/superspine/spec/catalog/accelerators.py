"""The GPUs' compute, memory and power, and each generation's efficiency constants."""

from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field

from superspine.spec.document import read_document
from superspine.spec.fields import Model, validated
from superspine.spec.job import Part, Positive, Section, Time, usual
from superspine.spec.quantities import Bytes, Count, Gbps, Watts

Efficient = Annotated[Part, Field(gt=0)]


class Hardware(Section):
    tflops_16: Positive
    tflops_8: Positive | None = None
    tflops_4: Positive | None = None
    memory_bytes: Bytes = Field(alias="memory")
    memory_gbps: Gbps = Field(alias="memory_rate")
    nvlink_gbps: Gbps = Field(alias="nvlink")
    link_gbps: Gbps = Field(alias="link")
    """To the backend network."""
    domain: Count
    """GPUs in one NVLink domain."""
    host: Count
    """GPUs that a fault takes out together."""
    rack: Count
    power_w: Annotated[Watts, Field(gt=0)] = Field(alias="power")
    rack_power_w: Annotated[Watts, Field(gt=0)] = Field(alias="rack_power")
    liquid_only: bool = False


class Efficiency(Section):
    matmul_16: Efficient = usual("75%")
    """The share of its peak that a large 16-bit matrix product reaches."""
    matmul_8: Efficient = usual("65%")
    matmul_4: Efficient = usual("50%")
    attention: Efficient = usual("50%")
    """The same for fused attention, against the 16-bit peak."""
    memory: Efficient = usual("70%")
    """The share of HBM's rate that norms, activations and casts reach."""
    overlap: Part = usual("50%")
    """The share of tensor, expert and pipeline traffic that hides behind compute."""
    experts: Efficient = usual("70%")
    """The speed of routed experts, with their sorting, against a dense MLP of their size."""
    expert_launch_s: Time = usual("5ms", "expert_launch")
    """The host's time to launch one layer of experts for one micro-batch, both ways."""
    rack_launch_s: Time = usual("5ms", "rack_launch")
    """The same for experts within one rack's NVLink, where GPUs can exchange tokens by
    themselves."""
    launch_s: Time = usual("0.7ms", "launch")
    """Assumed: the same for a dense layer."""
    nvlink: Efficient = usual("75%")
    """Assumed: the share of its rate that a collective reaches."""
    network: Efficient = usual("85%")
    """Assumed: likewise."""
    hop_s: Time = usual("5us", "hop")
    """Assumed: the latency of one step of a collective inside a fabric."""


class Figures(Model):
    source: str = ""
    figures: dict[str, str] = {}
    """As a job file would write them."""
    generation: str = ""


class Accelerators(Model):
    gpus: dict[str, Figures]
    generations: dict[str, Figures]


@cache
def accelerators() -> Accelerators:
    return validated(Accelerators, read_document(Path(__file__).with_name("accelerators.yaml")))
