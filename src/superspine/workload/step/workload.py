"""A job file, read and checked: the job with its model, its GPU and its constants."""

import copy
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from superspine.base.findings import Finding, InputError, for_each, suggest
from superspine.spec.catalog.accelerators import Efficiency, Hardware, accelerators
from superspine.spec.catalog.load import built_in
from superspine.spec.document import Document, read_document
from superspine.spec.fields import validate
from superspine.spec.job import Job
from superspine.spec.overrides import apply_override
from superspine.spec.region import Region
from superspine.workload.step.architecture import Architecture, from_dimensions
from superspine.workload.step.hugging_face import read_config

BITS = {"bf16": 16, "fp16": 16, "fp8": 8, "mxfp8": 8, "nvfp4": 4}


@dataclass(frozen=True)
class Workload:
    job: Job
    document: Document
    model: Architecture
    gpu: str
    hardware: Hardware
    efficiency: Efficiency
    compute_scale: float = 1
    """What calibration has found compute to take, over the model's own figure."""

    @property
    def generation(self) -> str:
        return str(accelerators()["gpus"][self.gpu]["generation"])

    @property
    def unfused(self) -> bool:
        return (self.job.attention or ("unfused" if self.gpu == "a100" else "flash")) == "unfused"

    def beside(self, written: str) -> Path:
        return Path(self.document.file).parent / Path(written).expanduser()

    def changed(self, settings: Iterable[str]) -> "Workload":
        """With other settings for faults, spares, recovery, checkpoints or power."""
        document = copy.deepcopy(self.document)
        for setting in settings:
            apply_override(document, setting)
        return replace(self, job=_job(document), document=document)


def split_settings(settings: Iterable[str], has_region: bool) -> tuple[list[str], list[str]]:
    """Those for the job and those for its region, whose files share no key but `version`."""
    own, others = list[str](), list[str]()
    for setting in settings:
        key = re.split(r"[.=\[]", setting.strip())[0]
        (others if has_region and key in Region.model_fields else own).append(setting)
    return own, others


def read_job(path: Path, settings: Iterable[str] = ()) -> Document:
    document = read_document(path)
    if not isinstance(document.data, dict):
        hint = "`superspine init llama-405b` prints one to start from."
        raise document.refusal((), "bad-value", "this is not a job file", hint)
    for_each(partial(apply_override, document), settings)
    return document


def _refuse(document: Document) -> InputError:
    return InputError(sorted(dict.fromkeys(document.problems), key=lambda found: found.line or 0))


def _job(document: Document) -> Job:
    data = document.data
    job = validate(
        Job, data | {"model": None} if isinstance(data.get("model"), str) else data, document
    )
    if job is None or document.problems:
        raise _refuse(document)
    return job


def make_workload(
    document: Document, gpu: str | None = None, link_gbps: float | None = None
) -> Workload:
    """`gpu` and `link_gbps` are a region's."""
    job, known = _job(document), accelerators()
    gpu = gpu if gpu in known["gpus"] else job.gpu or gpu
    if gpu not in known["gpus"]:
        message = f"no figures are known for the GPU {gpu!r}" if gpu else "'gpu' is missing"
        raise document.refusal(("gpu",), "unknown-name", message, suggest(gpu or "", known["gpus"]))
    assert gpu is not None
    written = document.data.get("model")
    if job.model:
        model = from_dimensions(job.model)
    elif isinstance(written, str) and "\0" not in written:
        model = read_config(Path(document.file).parent / written)
    else:
        raise document.refusal(
            (), "missing-key", "'model' is missing", "Give a config.json's path."
        )

    entry, networked = known["gpus"][gpu], built_in()["gpus"][gpu]
    figures = {"link": f"{link_gbps:f}G" if link_gbps else networked["link"]}
    figures |= {"host": networked.get("per_host", "8"), **entry["figures"], **job.hardware}
    constants = known["generations"][entry["generation"]]["figures"] | job.efficiency
    hardware = validate(Hardware, figures, document, ("hardware",))
    efficiency = validate(Efficiency, constants, document, ("efficiency",))
    if hardware is None or efficiency is None:
        raise _refuse(document)
    workload = Workload(job, document, model, gpu, hardware, efficiency)
    if problems := list(_impossible(workload)):
        raise InputError(problems)
    return workload


def _impossible(workload: Workload) -> Iterator[Finding]:
    job, model, parallel = workload.job, workload.model, workload.job.parallel
    whole = job.gpus % job.model_gpus == 0
    must_divide = [
        (("gpus",), f"tp x cp x pp = {job.model_gpus}", job.model_gpus, "GPUs", job.gpus),
        (("parallel", "tp"), f"tp = {parallel.tp}", parallel.tp, "heads", model.heads),
        (
            ("parallel", "cp"),
            f"cp = {parallel.cp}",
            parallel.cp,
            "tokens of a sequence",
            job.sequence,
        ),
    ]
    if model.experts:
        must_divide.append(
            (("parallel", "ep"), f"ep = {parallel.ep}", parallel.ep, "experts", model.experts)
        )
    if whole:
        per_step, stage = job.dp * job.micro_batch, job.gpus // parallel.pp
        must_divide += [
            (
                ("global_batch",),
                f"dp x micro_batch = {per_step}",
                per_step,
                "sequences of the global batch",
                job.global_batch,
            ),
            (
                ("parallel", "ep"),
                f"ep = {parallel.ep}",
                parallel.ep,
                "GPUs of a pipeline stage",
                stage,
            ),
        ]
    if whole and parallel.replica:
        path, least = ("parallel", "replica"), job.least_replica_gpus
        must_divide += [
            (path, f"a replica of {parallel.replica}", parallel.replica, "GPUs", job.gpus),
            (path, f"the smallest replica, {least},", least, "GPUs of this one", parallel.replica),
        ]
    finding = workload.document.finding
    for where, name, divisor, what, count in must_divide:
        if count % divisor:
            yield finding(
                where, "bad-layout", f"{name} does not divide the {count:,} {what}", "Change one."
            )
    if parallel.ep > 1 and not model.experts:
        yield finding(
            ("parallel", "ep"),
            "bad-layout",
            "ep is set, but the model has no experts",
            "Leave it out.",
        )
    if model.top_k > model.experts:
        yield finding(
            ("model",),
            "bad-layout",
            f"each token cannot go to {model.top_k} of {model.experts} experts",
        )
    # The embedding and the output layer can each take a stage of their own.
    if parallel.pp > 1 and parallel.pp * parallel.vp > model.layers + 2:
        message = (
            f"pp x vp = {parallel.pp * parallel.vp} stages are more than {model.layers} layers fill"
        )
        yield finding(("parallel", "pp"), "bad-layout", message, "Use fewer stages.")
    if getattr(workload.hardware, f"tflops_{BITS[job.precision]}") is None:
        message = f"{workload.gpu} cannot compute in {job.precision}"
        yield finding(("precision",), "bad-layout", message, "Use a wider precision.")
