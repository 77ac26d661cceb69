"""The job file of `superspine train` and `superspine power`.

Defaults are written as a user would write them, so that the report can list them.
"""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from superspine.base import units
from superspine.spec.fields import Folded, Model, Name, Text, Version, from_text, written_as
from superspine.spec.quantities import Bytes, Count, Gbps, Number, Share, Watts, Whole
from superspine.spec.traffic import FabricNames

TEN_YEARS_S = 3.2e8


def _parse_interval(text: str) -> float | None:
    return None if text.strip().lower() == "best" else units.parse_time_s(text)


def _parse_factor(text: str) -> float:
    if "%" in text:
        raise units.UnitError("this is a factor, not a share", "Write 2 to halve the bytes.")
    return units.parse_number(re.sub(r"(:1|[xX\u00d7])$", "", text.strip()))


Time = Annotated[float, Field(le=TEN_YEARS_S), from_text(units.parse_time_s)]
Period = Annotated[Time, Field(gt=0)]
Part = Annotated[Share, Field(le=1)]
Positive = Annotated[Number, Field(gt=0)]
Joules = Annotated[float, from_text(units.parse_energy_j)]
Precision = Annotated[Literal["bf16", "fp16", "fp8", "mxfp8", "nvfp4"], Folded]

Tokens = Annotated[
    float, Field(ge=1), from_text(units.parse_tokens), written_as("string", "number", example="15T")
]
Factor = Annotated[
    float, Field(ge=1), from_text(_parse_factor), written_as("string", "number", example="4")
]


def usual(text: str, alias: str | None = None) -> Any:
    return Field(default=text, alias=alias, validate_default=True)


def section() -> Any:
    return Field(default={}, validate_default=True)


class Dimensions(Model):
    layers: Annotated[Count, Field(le=10_000)]
    hidden: Count
    ffn: Count
    heads: Count
    kv_heads: Count | None = None
    """Default: as many as heads."""
    head_dim: Count | None = None
    vocab: Count
    mlp: Annotated[Literal["swiglu", "gelu", "relu2"], Folded] = "swiglu"
    tied_embeddings: bool | None = None
    """Default: true for gelu, as in GPT."""
    experts: Whole = 0
    top_k: Count = 1
    expert_ffn: Count | None = None
    shared_experts: Whole = 0
    dense_layers: Whole = 0
    """Of a model with experts, the layers that have none."""


class Parallel(Model):
    tp: Count = 1
    cp: Count = 1
    pp: Count = 1
    vp: Count = 1
    """Virtual stages on each rank."""
    ep: Count = 1
    """It shares the GPUs of tp, cp and dp, and adds none."""
    sharding: Annotated[Literal["none", "optimizer", "fsdp"], Folded] = "optimizer"
    replica: Count | None = None
    """GPUs that hold one whole copy of the state. Default: the fewest that the degrees allow."""


class Calibration(Model):
    step_s: Period | None = Field(default=None, alias="step")
    """One measured step of this job, with no BAG in the way. Compute is scaled to match."""
    compute: Annotated[Positive, Field(le=100)] | None = None
    """In place of `step`: the factor on compute that a measured step of another layout gave."""
    nccl: Text | None = None
    """An nccl-tests log. One host's sets NVLink's efficiency, and a larger one's the network's."""
    collective: Annotated[Literal["all_gather", "reduce_scatter"], Folded] | None = None
    """What that log ran, if it is too old to say. An AllReduce is known by its figures."""


class Section(Model):
    """Constants that the report lists."""


class Sync(Section):
    slack: Annotated[Part, Field(gt=0)] = usual("1%")
    """Assumed: how much longer BAG may make a step. It sets the ring that the job needs."""
    gradient_bytes: Annotated[Positive, Field(le=8)] = usual("2")
    """Assumed: bytes on the wire for each gradient."""
    in_flight_bytes: Annotated[Bytes, Field(ge=1)] = usual("16MB", "in_flight")
    """Assumed: the most that one GPU's NIC keeps unacknowledged."""
    every: Count = usual("1")
    """Fabrics average with each other once in so many steps, as in DiLoCo."""
    overlap: Whole = usual("0")
    """The steps that the job may run on before it needs an exchange's result."""
    compression: Factor = usual("1")
    """What crosses between fabrics shrinks by this factor: 2 for 8 bits in place of 16."""

    @property
    def is_plain(self) -> bool:
        """Whether every step starts from the same weights everywhere."""
        return self.every == 1 and not self.overlap


class Stragglers(Section):
    hosts: Part = usual("0%")
    """The share of the job's hosts that are slow, rounded up."""
    fabrics: FabricNames = ()
    """Fabrics that are slow as a whole, by name or glob."""
    speed: Annotated[Part, Field(ge=0.01)] = usual("70%")
    """Assumed: their speed, against a healthy one's. Meta once had a building 30% slow."""


class Sources(Section):
    gpu: Number = usual("196")
    """From the Llama 3 paper's interruptions, as are all but the last. Only their ratios count."""
    hbm: Number = usual("72")
    host: Number = usual("53")
    network: Number = usual("35")
    """A host's cable or its leaf."""
    software: Number = usual("63")
    """These need no repair."""
    nvlink: Number = usual("17")
    """Assumed: these take out a whole NVLink domain."""


class Faults(Section):
    mtbf_s: Annotated[float, Field(gt=0), from_text(units.parse_time_s)] = usual("47000h", "mtbf")
    """For one GPU, over all sources: Meta's measure for Prometheus, taken here as before
    any cure."""
    sources: Sources = section()
    burstiness: Annotated[Number, Field(ge=1, le=1000)] = usual("3.4")
    """Variance over mean of a day's faults, from the InfiniteHBD trace; 1 is Poisson."""
    burst_s: Time = usual("4h", "burst")
    """Assumed: how far a burst's faults trail its first, on average."""
    wide: Part = usual("5%")
    """Assumed: faults that reach beyond one replica."""
    repair_median_s: Time = usual("20h", "repair_median")
    """From the InfiniteHBD trace; repairs are log-normal."""
    repair_mean_s: Time = usual("133h", "repair_mean")
    relapses: Part = usual("10%")
    """Assumed: hardware faults that follow a repair which did not work."""
    relapse_s: Period = usual("12h", "relapse")
    """Assumed: how long those take to show under load, on average."""
    latent: Part = usual("15%")
    """Assumed: hardware faults that a test before the job could have found."""
    every_s: Period | None = Field(default=None, alias="every")
    """In place of the above, one fault in one replica exactly this often, needing no spare."""
    trace: Text | None = None
    """In place of the above, a trace to replay: InfiniteHBD's JSON, or a sheet."""
    trace_hosts: Count | None = None
    """How many hosts the trace watched, healthy ones too."""
    trace_gpus_per_host: Count = usual("8")
    """Assumed."""


class Spares(Section):
    domain: Count | None = None
    """GPUs in an NVLink domain. Default: the GPU's, 72 or 8."""
    active: Count | None = None
    """How many of those the job runs on. Default: 64 of 72, as at Meta; otherwise all."""
    reserve: Annotated[Share, Field(le=10)] | None = None
    """Whole domains on top. Default: 2% of racks, as at Meta; of 8-GPU hosts, an assumed 5%."""
    swap_s: Time = usual("2min", "swap")
    """Assumed: what moving to a reserve domain adds to a recovery."""
    quarantine_s: Time = usual("0h", "quarantine")
    """How long a repaired host is tested before it returns."""
    screening: Part = usual("0%")
    """The share of latent faults that a test before each start finds."""
    screening_s: Time = usual("1min", "screening_time")
    """Assumed: what that test adds to each restart of the job."""
    retirement: Part = usual("0%")
    """The share of HBM and NVLink faults that telemetry foresees."""
    retirement_s: Time = usual("30s", "retirement_stall")
    """Assumed: the stall for a planned swap, which loses no work."""
    nvlink_mended: Part = usual("0%")
    """The share of NVLink faults that are mended while the job runs."""


class Recovery(Section):
    mode: Annotated[Literal["paft", "restart"], Folded] = usual("paft")
    stall_s: Time = usual("3min", "stall")
    """Under PAFT, until the other replicas go on; from Meta's FT-HSDP paper."""
    restart_s: Time | None = Field(default=None, alias="restart")
    """From a fault until the whole job runs. Default, second-hand: 200 s at 16K GPUs to
    900 s at 98K."""
    rejoin_s: Time = usual("10min", "rejoin")
    """From a fault until its replica is back; from the same paper."""
    quorum: Part = usual("50%")
    """Assumed: with fewer replicas than this, the job goes back to its checkpoint."""


class Checkpoint(Section):
    mode: Annotated[Literal["async", "blocking"], Folded] = usual("async")
    interval_s: Annotated[
        Annotated[float, Field(le=TEN_YEARS_S)] | None, from_text(_parse_interval)
    ] = usual("best", "interval")
    """Between checkpoints; `best` is Daly's. With 0s, checkpoints are free and no work is lost."""
    bytes_per_parameter: Positive = usual("13")
    """Weights and Adam's state."""
    changed: Annotated[Part, Field(gt=0)] = usual("100%")
    """The share of the state that changes between checkpoints. In pre-training, all of it does."""
    packing: Annotated[Literal["none", "compressed", "delta"], Folded] = usual("none")
    """How that share is written. The last two save what was measured for `Checkpointer`."""
    staging_gbps: Gbps = usual("100G", "staging")
    """Assumed: from each GPU to its host's memory."""
    pause_s: Time = usual("2s", "pause")
    """Assumed: what any checkpoint costs beyond its bytes."""
    near_gbps: Gbps = usual("1T", "near")
    """Assumed: to the flash tier beside the job, in all."""
    far_gbps: Gbps = usual("200G", "far")
    """Assumed: to the tier that outlives the loss of a fabric."""
    far_every_s: Time = usual("1h", "far_every")
    """Assumed."""


class Run(Section):
    duration_s: Period = usual("30d", "duration")
    runs: Annotated[Count, Field(ge=2, le=10_000)] = usual("30")
    seed: Whole = usual("1")


class OtherJob(Model):
    """Another job on the same feeds."""

    name: Name
    share: Annotated[Part, Field(gt=0, lt=1)]
    """Of each feed's racks."""
    priority: Whole = 0
    """Lower ones are dimmed first."""
    load: Part = usual("90%")
    """Its steady draw, as a share of its GPUs' full limit."""


class Control(Section):
    poll_s: Annotated[Period, Field(ge=0.5, le=60)] = usual("3s", "poll")
    """Meta's, second-hand."""
    stale_s: Period = usual("10s", "stale")
    """Assumed: with no newer reading than this, limits fall towards the safe static cap."""
    cap: Annotated[Part, Field(gt=0)] = usual("100%")
    """Assumed, as are the next four: above this share of a breaker's rating, limits fall."""
    target: Annotated[Part, Field(gt=0)] = usual("99.5%")
    uncap: Annotated[Part, Field(gt=0)] = usual("99%")
    down: Annotated[Part, Field(gt=0)] = usual("2%")
    """The most that a limit falls in one poll, as a share of the full limit."""
    up: Part = usual("0.5%")


class Dimmer(Control):
    lag_s: Annotated[Time, Field(le=600)] = usual("1s", "lag")
    """Second-hand: how late a reading is."""
    worst_lag_s: Annotated[Time, Field(le=600)] = usual("4.5s", "worst_lag")
    missing: Part = usual("5%")
    """Assumed: readings that never come."""


class Power(Section):
    swing: Annotated[Part, Field(lt=1)] = usual("35%")
    """How far a rack's load falls between compute phases. Meta gives 30 to 40%."""
    quiet: Annotated[Part, Field(lt=1)] | None = None
    """The share of a step at that low load. Default: bubble, sync and optimizer, 10% at least."""
    idle: Annotated[Part, Field(lt=0.4)] = usual("10%")
    """Assumed: an idle GPU's share of its limit."""
    least_limit: Annotated[Part, Field(ge=0.4)] = usual("50%")
    """Assumed: the lowest limit that a GPU takes."""
    slowdown: Annotated[Positive, Field(le=1)] = usual("0.25")
    """Speed is the power above idle to this exponent: a GB200 loses 5% at 1,000 W (second-hand)."""
    racks_per_feed: Count = usual("16")
    """Assumed."""
    oversubscription: Annotated[Number, Field(ge=1, le=10)] = usual("1.2")
    """Assumed: a feed's racks at full power, over its rating."""
    rack_limit_w: Annotated[Watts, Field(gt=0)] | None = Field(default=None, alias="rack_limit")
    """Default: a rack's full power."""
    rack_overload_s: Period = usual("17min", "rack_overload")
    """How long a warm panel bears 10% too much, from Meta's Dynamo paper (second-hand)."""
    overload_s: Period = usual("5min", "overload")
    """Assumed: the same for a feed, a hall or a site."""
    priority: Whole = usual("1")
    neighbours: tuple[OtherJob, ...] = ()
    dimmer: Dimmer = section()
    floor: Annotated[Share, Field(le=0.9)] = usual("0%")
    """The least that a busy GPU draws, as a share of its limit. A GB200 can hold up to 90%."""
    capacitor_j: Joules = usual("5kJ", "capacitor")
    """Assumed: in each rack."""
    battery_j: Joules = usual("1kWh", "battery")
    """Assumed: what each rack's batteries may give to smoothing."""
    battery_w: Watts = usual("100kW", "battery_power")
    """Assumed."""
    ramp: Annotated[Part, Field(gt=0)] = usual("10%")
    """Assumed: the utility's limit in one second, as a share of a site's peak, if it gives none."""
    duration_s: Annotated[Period, Field(ge=60, le=6 * 3600)] = usual("40min", "duration")


class Job(Model):
    version: Version
    model: Dimensions | None = None
    """Dimensions, or the path of a Hugging Face config.json."""
    gpu: Annotated[Name, Folded] | None = None
    """On a region, fabrics with this GPU are taken first."""
    gpus: Count
    parallel: Parallel = Parallel()
    sequence: Count
    global_batch: Count
    """In sequences, as is the micro-batch."""
    tokens: Tokens | None = None
    """How many to train on. It gives the days to finish."""
    micro_batch: Count = 1
    precision: Precision = "bf16"
    recompute: Annotated[Literal["none", "selective", "full"], Folded] = "none"
    attention: Annotated[Literal["flash", "unfused"], Folded] | None = None
    """Default: flash, but unfused on an A100, as in the runs that its constants come from."""
    placement: Annotated[Literal["spread", "pack"], Folded] = "spread"
    """Over the fabrics by their size, or into the first few."""
    fabrics: FabricNames | None = None
    """Where it may run, by name or glob, in the order of its ring. Default: anywhere."""
    across: Annotated[Literal["data", "pipeline"], Folded] = "data"
    """What lies in different fabrics: replicas, or the stages of the pipeline."""
    hardware: dict[str, Any] = {}
    """Figures of the GPU to override."""
    efficiency: dict[str, Any] = {}
    """Constants of its generation to override."""
    calibrate: Calibration = Calibration()
    sync: Sync = section()
    stragglers: Stragglers = section()
    faults: Faults = section()
    spares: Spares = section()
    recovery: Recovery = section()
    checkpoint: Checkpoint = section()
    run: Run = section()
    power: Power = section()

    @property
    def model_gpus(self) -> int:
        return self.parallel.tp * self.parallel.cp * self.parallel.pp

    @property
    def dp(self) -> int:
        return self.gpus // self.model_gpus

    @property
    def least_replica_gpus(self) -> int:
        parallel = self.parallel
        return parallel.pp * math.lcm(parallel.tp * parallel.cp, parallel.ep)

    @property
    def replica_gpus(self) -> int:
        return self.parallel.replica or self.least_replica_gpus

    @property
    def replicas(self) -> int:
        return self.gpus // self.replica_gpus

    @property
    def piece_gpus(self) -> int:
        """What stays whole inside a fabric: a replica, or a stage with all its copies."""
        return self.gpus // self.parallel.pp if self.across == "pipeline" else self.replica_gpus

    @property
    def step_tokens(self) -> int:
        return self.global_batch * self.sequence

    def senders(self, fabric_gpus: int) -> int:
        """Of its GPUs in a fabric, those that send to the next."""
        return self.piece_gpus if self.across == "pipeline" else fabric_gpus

    def changed(self, **values: Any) -> Self:
        """A variant, which is not validated again. A dict changes some keys of a section."""
        for key, value in values.items():
            if isinstance(value, dict):
                values[key] = getattr(self, key).model_copy(update=value)
        return self.model_copy(update=values)
