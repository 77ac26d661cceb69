"""Audits of hosts. The dumps written here follow the tools' output; the nccl logs are real."""

import json
import os
import random
import re
import shutil
import subprocess
import time

import pytest
from helpers import example, need, run, run_json, shared

from superspine import InputError
from superspine.interop.hostlist import compress, expand
from superspine.ops.hosts.audit import audit_hosts
from superspine.ops.hosts.hosts import Places
from superspine.ops.hosts.quarantine import Terms
from superspine.spec.nccl import parse_nccl, read_nccl

MLXCONFIG = """
Device #1:
----------

Device type:    ConnectX7
Device:         /dev/mst/mt4129_pciconf0

Configurations:                              Default         Current         Next Boot
         NUM_OF_VFS                          16              16              {vfs}
*        PCI_WR_ORDERING                     per_mkey(0)     {ordering}  {ordering}
The '*' shows parameters with next value different from default/current value.
"""
ETHTOOL = "driver: mlx5_core\nversion: 24.10\nfirmware-version: {firmware} (MT_0000000838)\n"
SMI = """
==============NVSMI LOG==============

Driver Version                            : 570.86.15
Attached GPUs                             : 1
GPU 00000000:1B:00.0
    Product Name                          : NVIDIA H100 80GB HBM3
    Clocks Event Reasons
        Idle                              : Active
        HW Slowdown                       : Not Active
    ECC Errors
        Volatile
            DRAM Correctable              : {corrected}
            DRAM Uncorrectable            : {errors}
        Aggregate
            DRAM Uncorrectable            : 5
    Remapped Rows
        Pending                           : {pending}
        Remapping Failure Occurred        : No
    GPU Power Readings
        Current Power Limit               : 700.00 W
"""
NVLINK = """GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-1)
\t Link 0: Replay Errors: 3
\t Link 0: FEC Errors - 0: 17941761
\t Link 0: Tx packets: 12345
\t Link 1: Symbol Errors: {symbols}
"""
DMESG = "[    5.104311] nvidia 0000:1b:00.0: enabling device (0140 -> 0142)\n"
DCGM = """# TYPE DCGM_FI_DEV_SM_CLOCK gauge
DCGM_FI_DEV_SM_CLOCK{gpu="0",modelName="NVIDIA H100 80GB HBM3",Hostname="n1"} 345
DCGM_FI_DEV_XID_ERRORS{gpu="0",Hostname="n1"} 0
DCGM_FI_DEV_ECC_DBE_VOL_TOTAL{gpu="0",Hostname="n1"} 0
DCGM_FI_DEV_ROW_REMAP_PENDING{gpu="0",Hostname="n1"} 0
DCGM_FI_DEV_ROW_REMAP_FAILURE{gpu="0",Hostname="n1"} 0
DCGM_FI_DEV_CLOCKS_EVENT_REASONS{gpu="0",Hostname="n1"} 1
"""
GOOD = {"vfs": 16, "ordering": "force_relax(1)", "firmware": "28.39.1002"}
GOOD |= {"errors": 0, "pending": "No", "symbols": 0, "corrected": 177}
HOSTS = [f"{fabric}-p1-n{n:04}" for fabric in "abc" for n in range(1, 7)]


def save(folder, host, **changes):
    (folder / host).mkdir(parents=True, exist_ok=True)
    texts = {"mlxconfig": MLXCONFIG, "ethtool": ETHTOOL, "smi": SMI, "nvlink": NVLINK}
    for name, text in texts.items():
        (folder / host / f"{name}.txt").write_text(text.format(**GOOD | changes))


def nccl_log(hosts, factor):
    """A real two-host log, with its hosts renamed and its rates scaled."""
    text = shared("data/nccl/04_a100x16_efa_info_noise.txt").read_text()
    text = text.replace("node001", hosts[0]).replace("node002", hosts[1])
    return re.sub(r"(?<= )\d+\.\d\d(?= )", lambda rate: f"{float(rate[0]) * factor:.2f}", text)


@pytest.mark.slow
def test_a_slow_building_and_the_setting_that_goes_with_it(tmp_path):
    for host in HOSTS:
        save(
            tmp_path / "dumps", host, ordering="per_mkey(0)" if host[0] == "b" else GOOD["ordering"]
        )
    save(tmp_path / "dumps", "a-p1-n0002", firmware="28.36.1010", vfs=8)
    (tmp_path / "logs").mkdir()
    for at in range(0, len(HOSTS), 2):
        factor = (0.7 if HOSTS[at][0] == "b" else 1) * (1 - at / 1000)
        (tmp_path / f"logs/{at}.log").write_text(nccl_log(HOSTS[at : at + 2], factor))
    options = ["--hosts", tmp_path / "dumps", "--nccl", tmp_path / "logs"]
    result = run_json("audit", example("tiny"), *options, code=1)
    assert [
        (d["site"], d["fabric"], d["setting"], len(d["hosts"])) for d in result["differences"]
    ] == [
        ("east", "b", "ConnectX7 PCI_WR_ORDERING", 6),
        ("hub", "a", "mlx5_core firmware", 1),
    ]
    (slow,) = result["slow"]
    assert slow["places"] == ["east/b"]
    assert slow["bus_gbps"] / slow["usual_gbps"] == pytest.approx(0.7, abs=0.01)
    assert slow["goes_with"] == [
        {
            "setting": "ConnectX7 PCI_WR_ORDERING",
            "value": "per_mkey(0)",
            "slow_runs": 3,
            "other_runs": 0,
        }
    ]
    assert result["exclude"] == "a-p1-n0002,b-p1-n[0001-0006]"


@pytest.mark.slow
def test_screening(tmp_path):
    dumps = tmp_path / "dumps"
    for host in HOSTS[:6]:
        save(dumps, host)
    for host, fault in zip(
        HOSTS, [{"errors": 1}, {"pending": "Yes"}, {"symbols": 2}], strict=False
    ):
        save(dumps, host, **fault)
    (dumps / HOSTS[3] / "smi.txt").write_text("NVIDIA-SMI has failed because it couldn't...\n")
    result = run_json("audit", "--hosts", dumps, "--exclude", tmp_path / "out", code=1)
    assert (tmp_path / "out").read_text() == "a-p1-n[0001-0004]\n"
    causes = ["uncorrectable", "remap", "NVLink 1 has 2 Symbol Errors", "NVIDIA-SMI has failed"]
    for (reason,), cause in zip(result["reasons"].values(), causes, strict=True):
        assert cause in reason
    assert result["passed"] == HOSTS[4:6]


def held(folder, least_s=0, repaired=(), passes=2):
    """Why n1 is excluded, or None."""
    terms = Terms(folder / "q.json", repaired, passes, least_s)
    result = audit_hosts([folder / "dumps"], [], Places(None, None), terms, None, strict=False)
    return " ".join(result.reasons["n1"]) if result.reasons else None


def test_quarantine_counts_only_new_evidence(tmp_path):
    dumps = tmp_path / "dumps"

    def later(**changes):
        save(dumps, "n1", **changes)
        clock = json.loads((tmp_path / "q.json").read_text())["hosts"]["n1"]["checked_at"] + 1
        for path in (dumps / "n1").iterdir():
            os.utime(path, (clock, clock))
        return held(tmp_path)

    save(dumps, "n1")
    assert "0 of 2" in held(tmp_path, repaired=["n1"])
    assert "0 of 2" in later(), "the file from before the repair, touched"
    assert "1 of 2" in later(corrected=1)
    assert "1 of 2 checks passed, and no newer" in later(corrected=1)
    assert "1 of 2" in later(), "an older file, put back"
    assert "1 of 2" in later(corrected=1, firmware="2"), "only another tool's output is new"
    assert "1 of 2" in later(corrected=2, errors="N/A"), "new, and it proves nothing"
    assert "0 of 2" in later(errors=1)
    assert "1 of 2" in later(corrected=3)
    assert later(corrected=4) is None


def test_quarantine_goes_by_the_time_in_a_report_and_lasts_its_least_time(tmp_path, monkeypatch):
    start, real = time.time(), shared("data/hosts/h100-590.q.txt").read_text()
    path = tmp_path / "dumps/n1.txt"
    path.parent.mkdir()

    def check(hours, printed_hours, **options):
        now = start + 3600 * hours
        printed = time.ctime(start + 3600 * printed_hours)
        path.write_text(real.replace("Tue Jul 14 08:12:38 2026", printed))
        os.utime(path, (now, now))
        monkeypatch.setattr(time, "time", lambda: now)
        return held(tmp_path, 24 * 3600, **options)

    assert "0 of 2" in check(0, -1, repaired=["n1"])
    assert "0 of 2" in check(1, -2), "never seen, and from before the repair"
    assert "1 of 2" in check(2, 2)
    assert re.search("2 of 2 checks passed and 21.* to go", check(3, 3))
    assert "no newer" in check(25, 3)
    assert check(26, 26) is None


def test_a_comment_is_no_new_evidence(tmp_path):
    (tmp_path / "dumps").mkdir()
    (tmp_path / "dumps/n1.txt").write_text(DCGM)
    held(tmp_path, repaired=["n1"])
    (tmp_path / "dumps/n1.txt").write_text(f"{DCGM}# copied\n")
    os.utime(tmp_path / "dumps/n1.txt", (time.time() + 9,) * 2)
    assert "0 of 2" in held(tmp_path)


@pytest.mark.slow
def test_quarantine_from_the_command_line(tmp_path):
    options = ["--quarantine", tmp_path / "q.json", "--repaired", "A-p1-n[0001]"]
    result = run_json("audit", *options, "--min-time", "2h", code=1)
    assert result["reasons"][HOSTS[0]][0].startswith(
        "in quarantine, with 0 of 3 checks passed and 2"
    )
    assert "--min-time" in run("audit", *options, "--min-time", "soon").stderr


@pytest.mark.slow
def test_hosts_from_pdsh_and_places_from_a_sheet(tmp_path):
    lines = [
        f"{host}.example.com: {line.format(firmware=firmware)}\n"
        for line in ETHTOOL.splitlines()
        for host, firmware in [("n1", "1"), ("n2", "1"), ("n3", "2")]
    ]
    (tmp_path / "all.txt").write_text("".join(lines))
    (tmp_path / "places.csv").write_text("Node;Building;Fabric\nN1;x;f\nn2;x;f\nn3;y;g\n")
    result = run_json("audit", "--hosts", tmp_path / "all.txt", "--places", tmp_path / "places.csv")
    assert [(d["site"], d["hosts"]) for d in result["differences"]] == [("y", ["n3"])]
    assert list(result["not_checked"]) == ["n1", "n2", "n3"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            SMI.format(**GOOD).replace("GPUs                             : 1", "GPUs : 8"),
            "1 of 8 GPUs",
        ),
        (MLXCONFIG.format(**GOOD).partition("force_relax")[0], "PCI_WR_ORDERING lacks a value"),
        ("total 0\n", "not the output of mlxconfig"),
        ("", "the file is empty"),
    ],
)
@pytest.mark.slow
def test_a_bad_dump_is_named(tmp_path, text, cause):
    (tmp_path / "n1.txt").write_text(text)
    result = run("audit", "--hosts", tmp_path)
    assert result.returncode == 2
    assert re.search(rf"n1.txt:\d+: error: .*{cause}", result.stderr)


def test_output_from_pdsh_and_clush_names_sick_and_dead_hosts(tmp_path):
    good, sick = (SMI.format(**GOOD | {"errors": errors}) for errors in (0, 2))
    rule = "-" * 15
    blocks = f"{rule}\nn[1-4] (4)\n{rule}{good}{rule}\nn5\n{rule}{sick}"
    (tmp_path / "clush.txt").write_text(blocks + "clush: n6: exited with exit code 255\n")
    lines = [f"m1: {line}" for line in good.splitlines()]
    lines.append("pdsh@login: m2: ssh exited with exit code 255")
    (tmp_path / "pdsh.txt").write_text("\n".join(lines))
    result = run_json("audit", "--hosts", tmp_path, code=1)
    assert (result["hosts"], sorted(result["reasons"])) == (8, ["m2", "n5", "n6"])


@pytest.mark.parametrize("rows", [0, 3])
@pytest.mark.slow
def test_hosts_of_a_crashed_run_are_excluded_unless_another_proves_them(tmp_path, rows):
    (tmp_path / "good.log").write_text(nccl_log(["n1", "n2"], 1))
    lines = nccl_log(["n2", "n3"], 1).splitlines()
    first = next(at for at, line in enumerate(lines) if " float " in line)
    crash = "n3: Test NCCL failure common.cu:961 'unhandled cuda error'"
    (tmp_path / "crashed.log").write_text("\n".join([*lines[: first + rows], crash]))
    assert run_json("audit", "--nccl", tmp_path, code=1)["exclude"] == "n3"


@pytest.mark.parametrize(
    ("number", "collectives", "ranks", "last_bus_gb_s"),
    [
        ("01", ["all_reduce"], 8, 235.26),
        ("02", ["unnamed"], 8, 223.39),
        ("04", ["all_reduce"], 16, 43.81),
        ("05", ["all_reduce"], 0, 437.79),
        ("06", ["all_reduce"], 8, 479.90),
        ("09", ["all_reduce", "all_gather", "reduce_scatter", "alltoall", "sendrecv"], 80, None),
    ],
)
def test_every_real_log(number, collectives, ranks, last_bus_gb_s):
    (path,) = shared("data/nccl").glob(f"{number}_*")
    runs, findings = read_nccl(path)
    assert not findings
    assert [(run.collective, len(run.ranks)) for run in runs] == [(c, ranks) for c in collectives]
    rows = re.findall(r"\d+ +\d+ +(?:float|double) ", path.read_text())
    assert sum(len(run.rows) for run in runs) == len(rows)
    assert last_bus_gb_s is None or runs[0].rows[-1].bus_gbps == 8 * last_bus_gb_s


def test_runs_of_unknown_kind_or_size_are_compared_with_none(tmp_path):
    def audited(folder):
        return audit_hosts([], [folder], Places(None, None), None, None, strict=False)

    result = audited(shared("faults/nccl-unnamed/logs"))
    assert (result.slow, result.exclude) == ((), "")
    assert "does not name its collective" in result.findings[0].message

    for name, ranks in {"first": r"( [0-7])", "last": r"( [89]|1\d)"}.items():
        (tmp_path / name).mkdir()
        for at, factor in enumerate((1, 1, 1, 0.5)):
            log = nccl_log([f"n{2 * at}", f"n{2 * at + 1}"], factor)
            (tmp_path / name / f"{at}.log").write_text(re.sub(f"# +Rank {ranks} .*", "#", log))
        result = audited(tmp_path / name)
        assert (result.slow, result.exclude) == ((), "")
        assert "4 runs of nccl-tests not checked" in result.findings[0].message
        assert "all its ranks" in result.findings[0].message


def test_a_log_cut_anywhere_says_so():
    text = shared("data/nccl/06_h100x8_allreduce.txt").read_text()
    for length in range(20, text.index("# Out of bounds"), 7):
        try:
            messages = [finding.message for finding in parse_nccl(text[:length], "f")[1]]
        except InputError as error:
            messages = [str(error)]
        assert "cut short" in messages[0]
    with pytest.raises(InputError, match="not the output of nccl-tests"):
        parse_nccl(example("tiny").read_text(), "f")


def test_slurm_reads_our_host_lists(tmp_path):
    need(shutil.which("scontrol"), "Debian's slurm-client")
    rng = random.Random(1)
    hosts = {f"{rng.choice(['n', 'a-p1-n0', 'r2x'])}{rng.randrange(130)}" for _ in range(200)}
    hosts.add("login")
    (tmp_path / "slurm.conf").write_text("ClusterName=c\nSlurmctldHost=localhost\n")
    environment = os.environ | {"SLURM_CONF": str(tmp_path / "slurm.conf")}
    command = ["scontrol", "show", "hostnames", compress(hosts)]
    read = subprocess.check_output(command, text=True, env=environment).split()
    assert sorted(read) == sorted(hosts) == sorted(expand(compress(hosts)))


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("gpu[1-2]-ib", "gpu1-ib gpu2-ib"),
        ("r[1-2]n[08-09]", "r1n08 r1n09 r2n08 r2n09"),
        ("n[098-100,7], login1 n5", "n7 n098 n099 n100 login1 n5"),
        ("n1!n1", "n1!n1"),
    ],
)
def test_host_lists_are_expanded_and_never_evaluated(text, hosts):
    assert expand(text) == hosts.split()


@pytest.mark.parametrize("text", ["n[3-1]", "n[1-999999999]", "r[1-2000]n[1-2000]"])
def test_a_host_list_that_is_backwards_or_huge_is_refused(text):
    with pytest.raises(InputError, match=re.escape(text)):
        expand(text)
