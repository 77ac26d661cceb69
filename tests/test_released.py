"""A program written against a release keeps working. The lab's tests hold the lab's JSON keys."""

import csv
import dataclasses
import json

import openpyxl
import pytest
import typer
from explorer.explorer_pages import get, serving
from helpers import (
    EXAMPLES,
    FEW_SAMPLES,
    STORED,
    contents,
    example,
    planned,
    run,
    run_json,
    study_of,
    wait_for,
)
from offline import live_state
from ops.test_hosts import HOSTS, nccl_log, save
from ops.test_ops import plugs
from routing.test_cases import pod_cut
from surface import (
    assert_kept,
    assert_keys_kept,
    keys_of,
    metric_facts,
    name_facts,
    signature_facts,
)

import superspine
from superspine.base.results import NOT_IN_JSON
from superspine.cli.main import app
from superspine.ops.monitor.poll import Monitor
from superspine.platforms.context import Context
from superspine.platforms.description import describe
from superspine.platforms.routers import routed_devices
from superspine.routing.forms import make_policy

REGION, JOB, TINY = STORED / "v1/region.yaml", STORED / "v1/job.yaml", example("tiny")
HOLE = ["--set", "routing.aggregation=always", *(f"--fail={link}" for link in pod_cut(1, 1))]
TARGETS = ["frr", "eos", "sonic", "fboss", "containerlab", "anta"]
TARGETS += ["cumulus", "netbox", "xlsx", "slurm", "dot", "infragraph", "simai"]


def flag_facts(title, parameter):
    """A flag that was optional stays so, with its default; one that repeated still does."""
    yield title
    if not parameter.required:
        yield f"{title} is optional"
    if parameter.default is not None:
        yield f"{title} defaults to {parameter.default}"
    if parameter.multiple or parameter.nargs == -1:
        yield f"{title} repeats"
    yield f"{title} takes {'no' if getattr(parameter, 'is_flag', False) else 'a'} value"
    if parameter.envvar:
        yield f"{title} is read from {parameter.envvar}"


def command_facts(title, command):
    yield title
    arguments = [own for own in command.params if own.param_type_name == "argument"]
    for position, argument in enumerate(arguments, 1):
        yield from flag_facts(f"{title} ARGUMENT{position}", argument)
    options = [own for own in command.params if own not in arguments]
    for option in options:
        for flag in option.opts + option.secondary_opts:
            yield from flag_facts(f"{title} {flag}", option)
    required = [own.opts[0] for own in options if own.required]
    required += [f"ARGUMENT{n}" for n, own in enumerate(arguments, 1) if own.required]
    # To need less than a release did breaks no program.
    optional = [own.opts[0] for own in options if not own.required]
    optional += [f"ARGUMENT{n}" for n, own in enumerate(arguments, 1) if not own.required]
    for more in ([], *([flag] for flag in optional)):
        yield f"{title} needs {' '.join(more + required) or 'nothing'}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_facts(f"{title} {name}", inner)


def test_commands_and_flags():
    assert_kept("commands", command_facts("superspine", typer.main.get_command(app)))


def test_examples_that_init_prints():
    names = [path.stem for path in EXAMPLES.rglob("*.yaml")]
    assert_kept("examples", [name for name in names if run("init", name).returncode == 0])


def attribute_facts(title, result):
    """Of a result, and of the results inside it."""
    if isinstance(result, tuple):
        for item in result:
            yield from attribute_facts(f"{title}[]", item)
    elif dataclasses.is_dataclass(result):
        for field in dataclasses.fields(result):
            if not field.name.startswith("_") and field.metadata != NOT_IN_JSON:
                yield f"{title}.{field.name}"
                yield from attribute_facts(f"{title}.{field.name}", getattr(result, field.name))


@pytest.mark.slow
def test_python_names(tmp_path):
    plan = planned("tiny")
    results = [
        planned("tiny", "routing.aggregation=always").whatif(pod_cut(1, 1)),
        plan.whatif("plane:hub/1", job=JOB),
        plan.export("sonic", tmp_path, "plane:hub/1"),
        superspine.train(JOB, plan),
        superspine.power(JOB, plan),
        *superspine.simulate(STORED / "v1/scenario-tree.yaml"),
        superspine.Finding("code", "note", "message"),
    ]
    facts = list(signature_facts("Finding", superspine.Finding))
    facts += signature_facts("InputError", superspine.InputError)
    facts += [f"InputError.{name}" for name in vars(superspine.InputError([]))]
    for name in superspine.__all__:
        facts += name_facts(name, getattr(superspine, name))
    for result in results:
        facts += attribute_facts(type(result).__name__, result)
    frames = {name: getattr(plan, name)() for name in ("devices", "cables", "buffers", "bom")}
    frames |= {"prefixes": plan.prefixes(), "policies": results[4].policies()}
    frames["flows"] = results[5].flows()
    facts += [f"{name}() has {column}" for name in frames for column in frames[name].columns]
    assert_kept("python", facts)


# Between them, a command's runs fill each of its lists.
RUNS = {
    "plan": [[REGION], [example("metro/metro"), "--set", FEW_SAMPLES]],
    "check": [
        [TINY, "--simulate", "--set", "routing.aggregation=always", "--set=demand.survive=[hall]"],
        [TINY, "--set", "bag.os=frr8", "--set", "fabric_types.mini.os=frr8", "--set", FEW_SAMPLES],
        ["absent.yaml"],
    ],
    "whatif": [[TINY, *HOLE], [TINY, "--fail", "site:far", "--drain", "plane:hub/1", "--job", JOB]],
    "compare": [[REGION, "--vary", "routing.weights=equal"]],
    "diff": [
        [example("brownfield/region"), example("brownfield/grown")],
        [REGION, REGION, "--set=addressing.asn=64512-65000", "--set=sites.far.fabrics={}"],
    ],
    "export": [[TINY, "--to", "sonic", "--only", "plane:hub/1"]],
    "simulate": [[path] for path in sorted(STORED.glob("v1/scenario*.yaml"))],
    "train": [[JOB], [JOB, "--region", TINY], [JOB, "--search", "--vary", "parallel.tp=1,2"]],
    "optimise": [
        [example("metro/metro"), "--set", FEW_SAMPLES, "--vary=bag.per_plane=1,2", "--top=1"],
        [TINY, "--set", FEW_SAMPLES, "--vary=bag.planes=1", "--set=demand.survive=[plane]"],
    ],
    "worth": [[example("shared/two-jobs"), "--less=50%", "--set=costs.gpu_hour=2"]],
    "power": [[JOB, "--region", REGION, "--set", "gpus=16", "--set", "calibrate="]],
}


@pytest.mark.slow
@pytest.mark.parametrize("command", RUNS)
def test_json_keys(command, tmp_path):
    results = [run(command, *words, "--json", cwd=tmp_path) for words in RUNS[command]]
    assert_keys_kept(command, *(json.loads(result.stdout) for result in results))


def test_json_keys_of_an_import(tmp_path):
    (tmp_path / "devices.csv").write_text("Name,Site,Location,Role,ASN\ns1,West,H1,Border,65101\n")
    (tmp_path / "interfaces.csv").write_text("Name,Device,Type,Cable\nswp1,s1,OSFP (400GE),\n")
    assert_keys_kept("import-netbox", run_json("import", "netbox", "--csv", tmp_path))


@pytest.mark.slow
def test_json_keys_of_an_audit_of_saved_output(tmp_path):
    (tmp_path / "logs").mkdir()
    for host in HOSTS:
        save(tmp_path / "hosts", host, firmware="2" if host[0] == "b" else "1")
    for at in range(0, len(HOSTS), 2):
        factor = 0.7 if HOSTS[at][0] == "b" else 1
        (tmp_path / f"logs/{at}.log").write_text(nccl_log(HOSTS[at : at + 2], factor))
    cable = next(own for own in plugs(planned("tiny")).items() if own[0][0] == "hub-bag-1-1")
    heard = {"port": cable[0][1], "neighborDevice": "far-bag-2-2", "neighborPort": cable[1][1]}
    (tmp_path / "hub-bag-1-1.json").write_text(json.dumps({"lldpNeighbors": [heard]}))
    saved = ["--hosts", "hosts", "--nccl", "logs", "--lldp", "hub-bag-1-1.json"]
    assert_keys_kept("audit", run_json("audit", TINY, *saved, cwd=tmp_path, code=1))


def file_facts(folder):
    for name, content in contents(folder).items():
        path = folder / name
        if not path.name.startswith("."):
            yield name
        if path.suffix == ".csv":
            columns = next(csv.reader(content.decode().splitlines()))
            yield from (f"{name} column {n:02} is {own}" for n, own in enumerate(columns, 1))
        if path.suffix == ".xlsx":
            for sheet in openpyxl.load_workbook(path):
                yield from (f"{name} {sheet.title} has {own}" for own in next(sheet.values))
        if path.suffix == ".json" and not name.startswith("export"):
            yield from (f"{name} has {key}" for key in json.loads(content))


@pytest.mark.slow
def test_files_and_their_columns(tmp_path):
    writers = {
        "plan": ["plan", REGION],
        "diff": ["diff", example("brownfield/region"), example("brownfield/grown")],
        "train": ["train", JOB],
        "power": ["power", JOB, "--region", TINY],
        "simulate": ["simulate", STORED / "v1/scenario-tree.yaml"],
    }
    for target in TARGETS:
        is_config = target in ("frr", "eos", "sonic", "fboss", "cumulus")
        only = ["--only", "device:*-1-1"] if is_config else []
        writers[f"export-{target}"] = ["export", TINY, "--to", target, *only]
    for name, words in writers.items():
        assert run(*words, "--out", tmp_path / name).returncode == 0, name
    assert_kept("files", file_facts(tmp_path))


def test_metrics():
    monitor = Monitor(live_state(planned("tiny")).target, None, False)
    monitor.poll()
    assert_kept("metrics", metric_facts("".join(monitor.text())))


def test_what_a_template_sees():
    design = study_of(planned("tiny")).design
    context = Context(design, routed_devices(design), None, make_policy(design.network))
    assert_keys_kept("template", *(describe(context, router) for router in context.routers()))


@pytest.mark.slow
def test_explorer_routes():
    facts = []
    with serving(TINY, "--job", JOB) as url:
        facts += [f"{path} answers" for path in ("/", "/style.css") if get(url, path)[0] == 200]
        for path, route in json.loads(get(url, "/openapi.json")[1])["paths"].items():
            facts += [f"{path} takes {own['name']}" for own in route["get"].get("parameters", ())]
        queries = ["whatif?fail=site:far&drain=plane:hub/1&weights=equal", "whatif?fail=nothing"]
        queries += ["search?text=hub", "view?entry=ring"]
        queries += [f"view?view={view}&trace=a,c" for view in ("region", "device:hub-bag-1-1")]
        wait_for(lambda: json.loads(get(url, "/api/region")[1])["check"])
        for query in ("region", *queries):
            answer = json.loads(get(url, f"/api/{query}")[1])
            facts += keys_of(answer, f"/api/{query.partition('?')[0]} ")
    assert_kept("explorer", facts)
