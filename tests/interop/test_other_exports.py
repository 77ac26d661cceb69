import os
import shutil
import subprocess
from collections import Counter

import networkx as nx
import openpyxl
import pytest
import yaml
from anta.catalog import AntaCatalog
from helpers import designed, finding, need, planned


@pytest.mark.slow
def test_workbooks(tmp_path):
    plan = planned("campus", "prices.minipack3=2")
    plan.export("xlsx", tmp_path)
    books = {path.stem: openpyxl.load_workbook(path) for path in tmp_path.glob("*.xlsx")}
    assert books["leased"].sheetnames == ["Cut sheet", "Labels", "Switches", "Parts"]
    cuts = [row[12] for book in books.values() for row in list(book["Cut sheet"].values)[1:]]
    # A span's cables are on both sites' sheets.
    assert (set(cuts), len(cuts)) == (set(plan.cables()["id"]), len(plan.cables()) + 224)
    assert sum(book["Labels"].max_row - 1 for book in books.values()) == 2 * len(plan.cables())
    first = (tmp_path / "leased.xlsx").read_bytes()
    plan.export("xlsx", tmp_path)
    assert (tmp_path / "leased.xlsx").read_bytes() == first


def test_a_part_named_like_a_formula_stays_text(tmp_path):
    optic = 'catalog.optics={"=1+1": {reach: 300m, power: 1W}}'
    planned("tiny", optic).export("xlsx", tmp_path)
    cells = [c for row in openpyxl.load_workbook(tmp_path / "hub.xlsx")["Cut sheet"] for c in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}


SLURM_CONF = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation={folder}
SlurmctldPidFile={folder}/pid
MailProg=/bin/true
TopologyPlugin=topology/tree
{nodes}
PartitionName=all Nodes=ALL Default=YES
"""
SLURM_RUN = """ip link set lo up; ip address add 127.0.0.2/8 dev lo
slurmctld -D -c & daemon=$!
for _ in $(seq 50); do
    sleep 0.3; kill -0 $daemon || exit 1
    # scontrol exits 0 if the daemon dies while it asks.
    scontrol show topology | grep -q SwitchName && exec sh -c "$0"
done
exit 1"""


def in_slurm(folder, script, more="", state=""):
    """Run the script beside a slurmctld that has the exported nodes."""
    need(shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin"), "Debian's slurmctld")
    need(os.geteuid() == 0, "root, as slurmctld sets its groups")
    pods = [
        line.split("Nodes=")[1] for line in (folder / "topology.conf").open() if "Nodes=" in line
    ]
    nodes = [
        f"NodeName={name} NodeAddr=127.0.0.1 NodeHostname={name} {state}"
        for pod in pods
        for name in (
            f"{pod.partition('[')[0]}{n:04}" for n in range(1, int(pod.strip()[-5:-1]) + 1)
        )
    ]
    (folder / "slurm.conf").write_text(
        SLURM_CONF.format(folder=folder, nodes="\n".join(nodes)) + more
    )
    private = ["unshare", "--net", "--pid", "--uts", "--fork", "--kill-child"]
    return subprocess.run(
        [*private, "sh", "-c", f"hostname localhost; PATH=$PATH:/usr/sbin; {SLURM_RUN}", script],
        env=os.environ | {"SLURM_CONF": str(folder / "slurm.conf")},
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_slurmctld_loads_the_tree(tmp_path):
    planned("campus").export("slurm", tmp_path)
    result = in_slurm(tmp_path, "scontrol show topology")
    assert "SwitchName=backbone Level=3" in result.stdout, result.stderr[-2000:]
    assert "Switches=hall-a-spine,hall-b-spine,hall-c-spine" in result.stdout
    tree = tmp_path / "topology.conf"
    tree.write_text(tree.read_text().replace("colo-p[1-4]", "colo-p[1-5]"))
    refused = in_slurm(tmp_path, "scontrol show topology")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "invalid child (colo-p5)" in refused.stderr


def test_each_nvl72_rack_is_a_block(tmp_path):
    planned("nsf-pair").export("slurm", tmp_path)
    lines = (tmp_path / "topology-block.conf").read_text().splitlines()
    assert (len(lines), lines[-1]) == (41_472 // 72 + 1, "BlockSizes=18")
    assert lines[1] == "BlockName=a-p1-r2 Nodes=a-p1-n[0019-0036]"
    topologies = yaml.safe_load((tmp_path / "topology.yaml").read_text())
    assert [next(iter(topology)) for topology in topologies] == ["topology"] * 2


@pytest.mark.parametrize(("name", "devices"), [("tiny", 12), ("brownfield/grown", 10)])
def test_anta_loads_the_catalogue(tmp_path, name, devices):
    planned(name).export("anta", tmp_path)
    catalogue = AntaCatalog.parse(tmp_path / "catalog.yml")
    assert len(catalogue.tests) == 3 * devices
    assert len({tag for test in catalogue.tests for tag in test.inputs.filters.tags}) == devices


@pytest.mark.parametrize(("name", "edges"), [("tiny", 3 * 24 + 8), ("million", 48 + 7)])
@pytest.mark.slow
def test_graphviz_draws_it(tmp_path, name, edges):
    need(shutil.which("dot"), "Debian's graphviz")
    planned(name).export("dot", tmp_path)
    drawn = subprocess.check_output(["dot", "-Tplain", tmp_path / "region.dot"], text=True)
    assert drawn.count("\nedge ") == edges


@pytest.mark.slow
def test_infragraph_loads_the_model(tmp_path):
    from infragraph.infragraph_service import InfraGraphService

    planned("prometheus").export("infragraph", tmp_path)
    service = InfraGraphService()
    service.set_graph((tmp_path / "infragraph.json").read_text())
    graph = service.get_networkx_graph()
    assert nx.is_tree(graph)
    assert sum("asic" in node for node in graph) == 12 + 4


def test_simai(tmp_path):
    planned("campus").export("simai", tmp_path)
    heading, switches, *links = (tmp_path / "topology.txt").read_text().splitlines()
    assert heading == f"{6400 + 800 + 276} 8 800 276 {len(links)} H100"
    assert len(switches.split()) == 800 + 276
    graph = nx.Graph([tuple(map(int, line.split()[:2])) for line in links])
    assert (len(graph), len(graph.edges), nx.is_connected(graph)) == (7476, len(links), True)
    # With rails, the eight GPUs of a host are on eight leaves.
    assert len({max(graph[gpu]) for gpu in range(8)}) == 8


ODD_RACKS = (
    "{kind: nsf, gpu: gb300, gpus_per_rack: 12, pods: 2, racks_per_pod: 1, leaves_per_pod: 2,"
    " spine_planes: 2, spines_per_plane: 2}"
)


@pytest.mark.parametrize(
    ("settings", "size", "split"),
    [
        ((), 8, False),
        (
            (
                "fabric_types.mini.gpus_per_rack=72",
                "fabric_types.mini.leaves_per_pod=4",
                "fabric_types.mini.spine_planes=4",
            ),
            72,
            False,
        ),
        (("catalog.gpus.gb300.rack_scale=false",), 4, False),
        (("sites.far.fabrics.c.type=odd", f"fabric_types.odd={ODD_RACKS}"), 4, True),
    ],
)
def test_simai_keeps_an_nvlink_domain_whole(tmp_path, settings, size, split):
    result = designed("tiny", *settings).export("simai", tmp_path)
    heading, _, *links = (tmp_path / "topology.txt").read_text().splitlines()
    nodes, per_domain, domains, switches = map(int, heading.split()[:4])
    gpus = nodes - domains - switches
    nvlinks = [tuple(map(int, link.split()[:2])) for link in links if " 2880Gbps " in link]
    # SimAI works out each GPU's NVSwitch in this way.
    assert nvlinks == [(gpu, gpus + gpu // size) for gpu in range(gpus)]
    assert (per_domain, domains * size) == (size, gpus)
    assert bool(finding(result, "not-expressible")) == split


def test_simais_config_has_ecn_and_room_for_every_link(tmp_path):
    designed("tiny").export("simai", tmp_path)
    rows = (tmp_path / "SimAI.add-on.conf").read_text().splitlines()
    assert rows[0] == ""
    config = {key: values for key, *values in map(str.split, rows[1:])}
    rates, aside_bytes = set(), Counter()
    for link in (tmp_path / "topology.txt").read_text().splitlines()[2:]:
        a, b, rate, delay, _ = link.split()
        rate_bps, delay_ns = int(rate[:-4]) * 10**9, round(float(delay[:-2]) * 1e6)
        rates |= set() if rate == "2880Gbps" else {str(rate_bps)}
        for node in (a, b):
            # As in SimAI's common.h and switch-mmu.cc.
            aside_bytes[node] += rate_bps * delay_ns // 8 // 10**9 * 3 + 4096
    for key, at_800g in (("KMIN_MAP", "2000"), ("KMAX_MAP", "10000"), ("PMAX_MAP", "0.05")):
        count, *pairs = config[key]
        entries = dict(zip(pairs[::2], pairs[1::2], strict=True))
        assert (int(count), set(entries)) == (len(rates), rates)
        assert entries["800000000000"] == at_800g
    assert 32 <= int(config["BUFFER_SIZE"][0]) - max(aside_bytes.values()) / 2**20 < 33


def test_a_buffer_beyond_simais_32_bits_is_named(tmp_path):
    spans = "[{between: [hub, east], distance: 990km}, {between: [hub, far], distance: 990km}]"
    result = designed("tiny", f"backbone.spans={spans}").export("simai", tmp_path)
    assert "holds at most 4,095" in finding(result, "not-expressible").message
    assert (tmp_path / "SimAI.add-on.conf").read_text().endswith("BUFFER_SIZE 4095\n")
