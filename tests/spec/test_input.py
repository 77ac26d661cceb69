import json

import jsonschema
import pytest
import yaml
from helpers import EXAMPLES, designed, edited, example, line_of, refused, run, run_json, unstudied

import superspine
from superspine.base import units


@pytest.mark.parametrize("text", ["800G", "800 Gbps", "0.8Tb/s", "800gbe", "800 Gbit/s", "0,8 T"])
def test_rates(text):
    assert units.parse_gbps(text) == 800


@pytest.mark.parametrize("text", ["2km", "2 KM", "2000m", "2 000 m", "2,0 km", "0.2km + 1800m"])
def test_lengths(text):
    assert units.parse_length_m(text) == 2000


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("distance: 2km", "distance: 2, capacity: 9T", "needs a unit"),
        ("distance: 2km", "distance: 1,500 km", "thousands or decimals"),
        ("gpus_per_rack: 8", "gpu_link: 100GB", "bytes"),
        ("100%", "0.4", "fraction or a percentage"),
        ("gpus_per_rack: 8", "oversubscription: 1:7", "more uplink than GPU"),
    ],
)
def test_ambiguity_is_named(tmp_path, old, new, words):
    path = edited(tmp_path, "tiny", (old, new))
    (problem,) = refused(path)
    assert "ambiguous" in problem.message
    assert words in problem.message
    assert (problem.file, problem.line) == (str(path), line_of(path, new))


@pytest.mark.slow
def test_a_decimal_comma_survives_inside_braces(tmp_path):
    plan = unstudied(edited(tmp_path, "tiny", ("distance: 2km", "distance: 1,5 km")))
    assert plan.summary()["spans"][0]["length_m"] == 1500


@pytest.mark.slow
def test_scalars_stay_as_typed(tmp_path):
    path = edited(
        tmp_path,
        "tiny",
        ("name: tiny", "name: 2e10\naddressing: {asn: 65000.100}"),
        ("  east:", "  NO:"),
        ("[hub, east]", "[hub, NO]"),
        ("      b:", "      010:"),
        ("gpus_per_rack: 8", "gpus_per_rack: 010\n    oversubscription: 5:1"),
    )
    plan = unstudied(path)
    summary = plan.summary()
    assert summary["name"] == "2e10"
    fabric = summary["fabrics"]["010"]
    assert (fabric["site"], fabric["gpus"], fabric["oversubscription"]) == ("NO", 20, 5)
    assert plan.devices()["asn"].min() == 65000 * 65536 + 100 + 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_and_line_ends(tmp_path, encoding):
    text = example("tiny").read_text().replace("paper", "papér").replace("\n", "\r\n")
    (tmp_path / "r.yaml").write_bytes(text.encode(encoding))
    assert superspine.plan(tmp_path / "r.yaml").cables("all").equals(designed("tiny").cables("all"))


@pytest.mark.parametrize("key", ["fabric_types.mini.gpu_link", "catalog.gpus.gb300.link"])
def test_a_gpu_link_of_a_few_bits_exits_2(key):
    result = run("check", example("tiny"), "--set", f"{key}=0.000000001G")
    assert (result.returncode, "too slow" in result.stderr) == (2, True)


def test_all_errors_come_at_once(tmp_path):
    path = edited(
        tmp_path,
        "tiny",
        ("    pods: 2", "    pods: 2\n    pods: 3"),
        ("leaves_per_pod", "leafs_per_pod"),
        ("gb300", "gb301"),
        ("b: {type: mini", "b: {type: minni"),
        ("[hub, far]", "[hub, fra]"),
        ("weights: bandwidth", "weights: bandwith"),
    )
    problems = {problem.line: problem for problem in refused(path)}
    first, second = line_of(path, "pods: 2"), line_of(path, "pods: 3")
    assert f"line {first} and on line {second}" in problems.pop(second).message
    assert {line: problem.hint for line, problem in problems.items()} == {
        line_of(path, "leafs"): "Did you mean 'leaves_per_pod'?",
        line_of(path, "gb301"): "Did you mean 'gb300'?",
        line_of(path, "minni"): "Did you mean 'mini'?",
        line_of(path, "fra]"): "Did you mean 'far'?",
        line_of(path, "bandwith"): "Did you mean 'bandwidth'?",
    }


@pytest.mark.parametrize("name", ['"=1+1"', '"<b>"', '"a\\nb"', '"../x"', '"a b"'])
def test_a_name_that_could_be_code_is_refused(tmp_path, name):
    (problem,) = refused(edited(tmp_path, "tiny", ("      b:", f"      {name}:")))
    assert "cannot be a name" in problem.message
    assert "\n" not in problem.message


@pytest.mark.slow
def test_the_region_name_stays_text_in_the_report(tmp_path):
    designed("tiny", "name=<b>=1+1").write(tmp_path)
    assert "<h1>&lt;b&gt;=1+1</h1>" in (tmp_path / "report.html").read_text()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 25))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("#" * 3_000_000, "larger than the limit"),
        ("a: " + "[" * 100_000, "nested deeper"),
        (BOMB, "aliases expanded"),
        ("a: &a [*a]", "no complete anchor"),
        ("", "not a region file"),
        ("version: 1\n---\nversion: 1", "second document"),
        ("a:\n\tb: 1", "tabs"),
        ("a: \x07", "control character"),
        ("\x89PNG\0\0\0", "not a text file"),
        ("version: 2", "version 2 is not known"),
    ],
    ids=lambda value: value[:20].strip(),
)
@pytest.mark.slow
def test_bad_files_exit_2(tmp_path, content, words):
    (tmp_path / "r.yaml").write_text(content)
    result = run("check", tmp_path / "r.yaml")
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr
    assert "r.yaml" in result.stderr


@pytest.mark.slow
def test_the_device_limit_leaves_room_for_four_million_gpus(tmp_path):
    region = yaml.safe_load(example("million").read_text())
    for name, site in region["sites"].items():
        site["fabrics"] = {f"{name}-{n}": site["fabrics"][f"{name}a"] for n in range(25)}
    (tmp_path / "r.yaml").write_text(yaml.safe_dump(region))
    assert superspine.plan(tmp_path / "r.yaml").gpus > 4_000_000
    (problem,) = refused(tmp_path / "r.yaml", "fabric_types.nsf-21k.pods=1000")[-1:]
    assert problem.code in ("limit", "too-few-ports")
    huge = ["fabric_types.mini.pods=1000", "fabric_types.mini.spine_planes=1000"]
    assert [problem.code for problem in refused(example("tiny"), *huge)] == ["limit"]


@pytest.mark.slow
def test_anchors_and_merges(tmp_path):
    path = edited(
        tmp_path,
        "tiny",
        ("a: {type", "a: &near {type"),
        ("b: {type: mini, distance: 200m}", "b: {<<: *near, distance: 900m}"),
    )
    assert unstudied(path).summary()["fabrics"]["b"]["optic"] == "FR4"


@pytest.mark.slow
def test_set():
    plan = designed("tiny", "backbone.spans[0].distance=5km", "sites.far.bag={halls: 2}")
    assert plan.summary()["spans"][0]["optic"] == "LR4"
    assert plan.devices()["hall"].max() == 2


@pytest.mark.parametrize(
    "setting", ["routing", "routing.wieghts=equal", "backbone.spans.2.distance=1km", "name.x=1"]
)
@pytest.mark.slow
def test_a_bad_set_is_blamed_on_the_flag(setting):
    document = run_json("check", example("tiny"), "--set", setting, code=2)
    assert [found["file"] for found in document["findings"]] == [f"--set {setting}"]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("backbone.hub=east", "does not touch the hub"),
        ("backbone.spans.1.between=[east, hub]", "already have a span"),
        ("sites.far.fabrics.A={type: mini, distance: 1m}", "also used on line"),
        ("bag.planes=", "'bag.planes' is missing"),
    ],
)
def test_inconsistent_regions(setting, words):
    assert any(words in problem.message for problem in refused(example("tiny"), setting))


@pytest.mark.parametrize(
    ("topology", "words"), [("mesh", "span between east and far"), ("ring", "not form one ring")]
)
def test_spans_must_match_the_written_topology(tmp_path, topology, words):
    (problem,) = refused(edited(tmp_path, "tiny", ("hub-spoke", topology)))
    assert words in problem.message


def test_schema_accepts_the_examples_and_rejects_a_misspelling():
    validator = jsonschema.Draft202012Validator(json.loads(run("schema").stdout))
    validator.check_schema(validator.schema)
    for path in EXAMPLES.glob("*.yaml"):
        region = yaml.safe_load(path.read_text())
        validator.validate(region)
    assert validator.is_valid(region | {"catalog": {"chips": {"g200": {"buffer": "1GB"}}}})
    assert not validator.is_valid(region | {"rooting": {}})


def test_init_prints_each_example():
    assert run("init").stdout == example("starter").read_text()
    assert run("init", "prometheus").stdout == example("prometheus").read_text()
    assert "Did you mean 'tiny'" in run("init", "tinny").stderr
