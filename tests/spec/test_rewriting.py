import random
import re

import pytest
import random_regions
import yaml
from helpers import EXAMPLES, edited, example

from superspine.spec.inputs import read_inputs
from superspine.spec.rewriting import rewritten


def same_region(source, settings, target):
    target.write_text(rewritten(source, settings, target))
    wanted, written = read_inputs(source, settings).region, read_inputs(target).region
    spans = [sorted(own.backbone.spans, key=lambda span: span.between) for own in (wanted, written)]
    assert spans[0] == spans[1]
    assert written.backbone.topology == wanted.backbone.topology
    assert written.model_copy(update={"backbone": wanted.backbone}) == wanted
    text = target.read_text()
    for comment in re.findall(r"# .*", source.read_text()):
        assert comment in text
    return text


def test_only_the_values_change(tmp_path):
    settings = [
        "bag.planes=12",
        "fabric_types.hall.oversubscription=",
        "fabric_types.hall.uplinks=96",
    ]
    settings += ["bag.halls=2", "backbone.wiring=spread", "sites.annex.bag.per_plane=1"]
    text = same_region(example("starter"), settings, tmp_path / "best.yaml")
    assert set(text.splitlines()) - set(example("starter").read_text().splitlines()) == {
        "    uplinks: 96             # or: uplinks, uplinks_per_spine",
        "  planes: 12",
        "  halls: 2",
        "  wiring: spread            # or: spread",
        "    bag: {per_plane: 1}",
    }


def test_sheets_and_jobs_are_found_from_another_folder(tmp_path):
    same_region(EXAMPLES / "metro/metro.yaml", ["fabric_types.h1.uplinks=8"], tmp_path / "a.yaml")
    target = tmp_path / "b.yaml"
    target.write_text(rewritten(EXAMPLES / "shared/two-jobs.yaml", [], target))
    inputs = read_inputs(target)
    assert inputs.origin.beside(inputs.traffic[0].job).exists()


def test_an_anchor_and_its_aliases_keep_their_own_values(tmp_path):
    source = edited(
        tmp_path,
        "tiny",
        ("  hub:\n", "  hub:\n    bag: &small {planes: 2, per_plane: &one 1}  # ours\n"),
        ("  east:\n", "  east:\n    bag: *small\n"),
        ("  far:\n", "  far:\n    bag: {<<: *small, halls: *one}\n"),
    )
    for setting in (
        "hub.bag.per_plane=3",
        "east.bag.planes=4",
        "far.bag.per_plane=",
        "far.bag.halls=2",
    ):
        same_region(source, [f"sites.{setting}"], tmp_path / "best.yaml")


def test_spans_come_and_go_with_the_topology(tmp_path):
    mesh = tmp_path / "mesh.yaml"
    same_region(example("tiny"), ["backbone.topology=mesh"], mesh)
    settings = ["backbone.topology=hub-spoke", "backbone.hub=east", "backbone.spans.2.capacity=32T"]
    assert "# - {between: [hub, far]" in same_region(mesh, settings, tmp_path / "star.yaml")
    same_region(example("tiny"), ["backbone.topology=ring"], tmp_path / "ring.yaml")


def test_a_file_as_windows_saves_it(tmp_path):
    source = tmp_path / "region.yaml"
    text = example("tiny").read_text().replace("200m", "0,2 km").replace("Three", "Trois, é€")
    source.write_bytes(text.rstrip().replace("\n", "\r\n").encode("utf-16"))
    target, settings = tmp_path / "best.yaml", ["routing.across_spans=sum", "bag.planes=1"]
    target.write_text(rewritten(source, settings, target))
    assert read_inputs(target).region == read_inputs(source, settings).region
    assert "Trois, é€" in target.read_text()


@pytest.mark.parametrize("flow", [False, None, True])
def test_any_style_of_yaml(flow, tmp_path):
    for seed in range(25):
        rng = random.Random(seed)
        spec = random_regions.region(rng)
        text = yaml.safe_dump(spec, sort_keys=seed % 2, default_flow_style=flow)
        (source := tmp_path / "region.yaml").write_text(re.sub(r"(?<=[,\d])\n", "  # why\n", text))
        settings = ["bag.planes=5", "bag.halls=", "bag.power_feeds=", "demand.survive=[card, hall]"]
        settings += [f"sites.{rng.choice(list(spec['sites']))}.bag.per_plane=7", "routing="]
        settings += ["name=a: b #c", f"backbone.topology={rng.choice(['mesh', 'ring'])}"]
        same_region(source, settings, tmp_path / "best.yaml")


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("metro/metro", "racks="),
        ("metro/metro", "prices="),
        ("tiny-traffic", "demand.traffic.saves="),
        ("tiny-traffic", "demand.traffic={h: {hose: 2Tbps}}"),
    ],
)
def test_a_whole_mapping_can_be_taken_out(name, setting, tmp_path):
    same_region(example(name), [setting], tmp_path / "best.yaml")


def test_an_anchor_on_a_key_that_goes(tmp_path):
    source = edited(tmp_path, "starter", ("oversubscription: 4:1", "oversubscription: &o 4:1"))
    settings = ["fabric_types.hall.oversubscription=", "fabric_types.hall.uplinks=96"]
    same_region(source, settings, tmp_path / "best.yaml")


def test_assumed_spans_are_marked(tmp_path):
    text = same_region(example("tiny"), ["backbone.topology=mesh"], tmp_path / "mesh.yaml")
    assert text.startswith("# Not known to exist: the spans east,far are assumed")
