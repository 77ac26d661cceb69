"""A Slurm batch script for a placed job, with each replica inside one fabric."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from superspine.base.files import read_text
from superspine.base.findings import Finding, refusal
from superspine.base.units import plural
from superspine.interop.hostlist import compress, expand
from superspine.interop.slurm import host_gpus, node_names
from superspine.workload.on_region import PlacedJob

MAX_LIST_BYTES = 50_000_000
_NODE = re.compile(r"[\w.-]+?-p\d+-n\d+(?=\.|$)")

_BODY = r"""
set -euo pipefail
if [ $# -eq 0 ]; then echo "Usage: sbatch THIS_FILE SCRIPT [ARGUMENT...]" >&2; exit 2; fi

# Each run of `each` hosts, in Slurm's order, is one replica.
run_host() {
    local nodes=$1 first=$2 each=$3 gpus=$4 hosts at
    shift 4
    mapfile -t hosts < <(scontrol show hostnames "$nodes")
    for at in "${!hosts[@]}"; do
        [ "${hosts[at]}" = "$SLURMD_NODENAME" ] || continue
        export REPLICA_GROUP_ID=$((first + at / each))
        exec torchrun --nnodes "$each" --nproc-per-node "$gpus" --node-rank $((at % each)) \
            --master-addr "${hosts[at - at % each]}" --master-port 29500 "$@"
    done
    return 1
}

# The partition may hold hosts that the region does not know, and so could not exclude.
check_fabric() {
    if scontrol show hostnames "$2" | grep -Evx "$1-p[0-9]+-n[0-9]+" >&2; then
        echo "These hosts are not in the fabric $1." >&2
        exit 1
    fi
}

# A host that fails ends only its own replica.
steps=()
start() {
    srun ${1:+"--het-group=$1"} --ntasks-per-node=1 --no-kill --kill-on-bad-exit=0 --wait=0 \
        bash -c "$(declare -f run_host); run_host \"\$@\"" run_host "${@:2}" &
    steps+=($!)
}
"""
_LIGHTHOUSE = """
export NUM_REPLICA_GROUPS={replicas}
if [ -z "${{TORCHFT_LIGHTHOUSE:-}}" ]; then
    torchft_lighthouse --bind '[::]:29510' --min_replicas {quorum} &
    trap "kill $!" EXIT
    export TORCHFT_LIGHTHOUSE=http://$SLURMD_NODENAME:29510
fi
"""
_ENDING = """
status=0
for step in "${steps[@]}"; do wait "$step" || status=$?; done
exit $status
"""


@dataclass(frozen=True)
class _Part:
    """One component of a heterogeneous job."""

    fabric: str
    nodes: int
    host_gpus: int
    exclude: str


def batch_script(placed: PlacedJob, screened: Path | None) -> tuple[str, list[Finding]]:
    """`screened` lists hosts to leave out, as `audit --exclude` writes them."""
    job, network, origin = placed.workload.job, placed.network, placed.workload.origin
    if job.across == "pipeline":
        message = "no batch script is written for a pipeline, whose replicas span fabrics"
        raise origin.refusal(("across",), "bad-value", message, "Leave --sbatch out.")
    names = {fabric.name: node_names(network, fabric) for fabric in network.gpu_fabrics}
    listed = expand(read_text(screened, MAX_LIST_BYTES).lower()) if screened else []
    left_out = {found[0] for name in listed if (found := _NODE.match(name))}
    parts = list(_parts(placed, names, left_out))
    # torchft's replicas are equal, and here they are whole hosts.
    replica_gpus = math.lcm(job.replica_gpus, *(part.host_gpus for part in parts))
    for part, gpus in zip(parts, placed.placement.gpus.values(), strict=True):
        if gpus % replica_gpus:
            message = f"the job's {gpus:,} GPUs in {part.fabric} are not replicas of whole hosts"
            hint = f"Make parallel.replica a multiple of {part.host_gpus}."
            raise origin.refusal(("parallel", "replica"), "bad-layout", message, hint)

    message = "the batch script assumes that nodes are named FABRIC-pPOD-nNNNN"
    findings = [Finding("assumed-names", "note", message)]
    if unknown := [name for name in listed if not _NODE.match(name)]:
        message = f"these are not named as nodes of a fabric: {compress(unknown):.200}"
        hint = "The script uses only hosts named FABRIC-pPOD-nNNNN."
        findings.append(Finding("unknown-name", "warning", message, hint, str(screened)))
    replicas = job.gpus // replica_gpus
    quorum = math.ceil(job.recovery.quorum * replicas) if job.recovery.mode == "paft" else replicas
    name = re.sub(r"[^\w.-]", "_", Path(origin.file).stem, flags=re.ASCII)
    return _text(name, parts, replica_gpus, max(quorum, 1)), findings


def _parts(placed: PlacedJob, names: dict[str, list[str]], left_out: set[str]) -> Iterator[_Part]:
    whole = {fabric: compress(own) for fabric, own in names.items()}
    for at, gpus in placed.placement.gpus.items():
        fabric = placed.network.fabrics[at]
        each = host_gpus(placed.network, fabric)
        # The fabric may have hosts that the region does not count.
        own = re.compile(re.escape(fabric.name.lower()) + r"-p\d+-n\d+")
        screened = [
            fabric.name + name[len(fabric.name) :] for name in filter(own.fullmatch, left_out)
        ]
        nodes, left = math.ceil(gpus / each), len(set(names[fabric.name]) - set(screened))
        if nodes > left:
            message = f"the job needs {plural(nodes, 'host')} in {fabric.name}, which has {left:,}"
            hint = "Repair some that were screened out, or give the job fewer GPUs."
            raise refusal("too-few-hosts", f"{message} left", hint)
        lists = [compress(screened), *(text for name, text in whole.items() if name != fabric.name)]
        yield _Part(fabric.name, nodes, each, ",".join(filter(None, lists)))


def _text(name: str, parts: list[_Part], replica_gpus: int, quorum: int) -> str:
    requests, checks, starts, replicas = [], [], [], 0
    for number, part in enumerate(parts):
        request = f"#SBATCH --job-name={name} --nodes={part.nodes} --exclusive --mem=0 --no-kill\n"
        requests.append(request + f"#SBATCH --exclude={part.exclude}\n" * bool(part.exclude))
        group = str(number) if len(parts) > 1 else ""
        nodes = f'"$SLURM_JOB_NODELIST{group and "_HET_GROUP_"}{group}"'
        each = replica_gpus // part.host_gpus
        checks.append(f"check_fabric {part.fabric} {nodes}\n")
        starts.append(f"start '{group}' {nodes} {replicas} {each} {part.host_gpus} \"$@\"\n")
        replicas += part.nodes // each
    opening = (
        f"#!/bin/bash\n# {plural(replicas, 'replica')} of {replica_gpus:,} GPUs, each inside one "
        "fabric. Written by `superspine train --sbatch`.\n"
    )
    lighthouse = _LIGHTHOUSE.format(replicas=replicas, quorum=quorum)
    header = "#SBATCH hetjob\n".join(requests)
    return "".join([opening, header, _BODY, "\n", *checks, lighthouse, *starts, _ENDING])
