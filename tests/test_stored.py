"""What users stored with a release opens whole. Nothing in tests/stored is ever rewritten."""

import json
import shutil
from typing import Literal, get_args, get_origin

import polars as pl
import pytest
import reference
from helpers import STORED, run_json
from ops.test_ssh import keygen
from surface import assert_kept, assert_keys_kept, values_of

import superspine
from superspine.ops.history import Change, History
from superspine.ops.hosts.quarantine import Quarantine
from superspine.ops.rollout.journal import Header, Journal, Record
from superspine.spec.catalog.accelerators import Efficiency, Hardware, accelerators
from superspine.spec.catalog.hardware import Catalog
from superspine.spec.catalog.load import built_in
from superspine.spec.dimmer import DimmerFile, read_dimmer
from superspine.spec.document import read_document
from superspine.spec.fields import validated
from superspine.spec.inventory import Inventory, read_inventory
from superspine.spec.job import Job
from superspine.spec.job_file import read_job
from superspine.spec.lock import Lock
from superspine.spec.region import Region
from superspine.spec.scenario import Scenario
from superspine.workload.demand import load_inputs
from superspine.workload.step.workload import make_workload

V1 = STORED / "v1"
FORMATS = {
    "region": {"": Region, "catalog": Catalog},
    "job": {"": Job, "hardware": Hardware, "efficiency": Efficiency},
    "scenario": {"": Scenario},
    "inventory": {"": Inventory},
    "lock": {"": Lock},
    "journal": {"header": Header, "record": Record},
    "quarantine": {"": Quarantine},
    "history": {"": Change},
    "dimmer": {"": DimmerFile},
}


def key_facts(model, path):
    """Each key, its choices, and what leaving it out means."""
    kinds = get_args(model.model_fields["kind"].annotation) if "kind" in model.model_fields else ()
    if len(kinds) == 1:
        path += f"({kinds[0]})"
    for name, field in model.model_fields.items():
        key = f"{path}.{field.alias or name}"
        yield key
        if not field.is_required():
            yield f"{key} is optional"
            if default := reference.default_of(name, field):
                yield f"{key} defaults to {default}"
        for part in reference.parts(field.annotation):
            if get_origin(part) is Literal:
                yield from (f"{key} may be {choice}" for choice in get_args(part))
            if reference.is_model(part):
                yield from key_facts(part, key)


@pytest.mark.parametrize("name", FORMATS)
def test_every_key_of_a_format_is_still_known(name):
    facts = [fact for path, model in FORMATS[name].items() for fact in key_facts(model, path)]
    assert_kept(f"format-{name}", facts)


def test_the_hardware_that_files_can_name_is_still_known():
    kinds = ("gpus", "chips", "switches", "optics")
    facts = [f"{kind}.{name}" for kind in kinds for name in built_in()[kind]]
    assert_kept("hardware", facts + [f"job.gpu.{name}" for name in accelerators().gpus])


def scenario(path):
    return validated(Scenario, read_document(path))


READERS = {
    "region.yaml": lambda path: load_inputs(path).region,
    "job.yaml": lambda path: make_workload(read_job(path)).job,
    "scenario.yaml": scenario,
    "scenario-tree.yaml": scenario,
    "scenario-slice.yaml": scenario,
    "running/inventory.yaml": lambda path: read_inventory(path)[0],
    "dimmer.yaml": lambda path: read_dimmer(path)[0],
}


@pytest.mark.parametrize("name", READERS)
def test_each_written_value_means_what_it_did(name):
    written = READERS[name](V1 / name).model_dump(by_alias=True, exclude_unset=True)
    assert_kept(f"read-{(V1 / name).stem}", values_of(written))


def test_a_lock_keeps_every_allotment_and_is_written_back_whole(tmp_path):
    lock = tmp_path / "region.lock"
    shutil.copy(V1 / lock.name, lock)
    plan = superspine.plan(V1 / "region.yaml", lock=lock)
    for name, table in (("devices", plan.devices()), ("cables", plan.cables())):
        released = pl.read_csv(V1 / f"{name}.csv", schema_overrides=table.schema)
        assert table.select(released.columns).equals(released)
    # The region grew into this lock, so its ports cannot be worked out afresh.
    assert not superspine.plan(V1 / "region.yaml").cables().equals(plan.cables())
    plan.write_lock(lock)
    before, after = (json.loads(path.read_text()) for path in (V1 / lock.name, lock))
    assert set(values_of(before)) <= set(values_of(after))


@pytest.mark.parametrize("name", ["unfinished", "rolled-back"])
def test_a_journal_is_read_whole(name):
    path = V1 / f"running/{name}.journal"
    journal = Journal.read(path)
    lines = path.read_text().splitlines()
    for line, record in zip(lines, [journal.header, *journal.records], strict=True):
        assert set(values_of(json.loads(line))) <= set(values_of(record.model_dump()))


def test_a_history_is_read_whole():
    path = V1 / "running/routers.history"
    history = History.read(path)
    written = {record["id"]: record for record in map(json.loads, path.read_text().splitlines())}
    for record, change in zip(written.values(), history.changes, strict=True):
        assert set(values_of(record)) <= set(values_of(change.model_dump()))
    (standing,) = history.standing()
    assert (standing.change.reason, len(standing.cables)) == ("splice at km 40", 7)
    assert list(history.rolled_out()) == ["a-stsw-1-1"]


def test_an_inventorys_unfinished_rollout_is_recognised(tmp_path):
    """Without --apply, this talks to no router."""
    folder = shutil.copytree(V1 / "running", tmp_path / "running")
    keygen(folder / "key")
    (folder / "known_hosts").touch()
    rollout = ["rollout", "--inventory", "inventory.yaml", "--journal", "unfinished.journal"]
    same = ["--configs", "configs", "--hook", "sh hook.sh"]
    for words in (same, ["--rollback"]):
        result = run_json(*rollout, *words, cwd=folder)
        assert (result["outcome"], result["batches_passed"]) == ("planned", 1)
        assert [batch["routers"] for batch in result["batches"]] == [
            ["hub-bag-1-1"],
            ["hub-bag-1-2"],
        ]
    assert_keys_kept("rollout", result)
    assert run_json(*rollout, cwd=folder, code=2)["findings"][0]["code"] == "unfinished"


def test_a_quarantine_list_keeps_its_hosts_and_their_passes(tmp_path):
    path = tmp_path / "quarantine.json"
    shutil.copy(V1 / path.name, path)
    reasons = run_json("audit", "--quarantine", path, code=1)["reasons"]
    assert sorted(reasons) == ["n1", "n2"]
    assert "1 of 3" in reasons["n1"][0]
    assert "0 of 3" in reasons["n2"][0]
    before, after = (json.loads(own.read_text()) for own in (V1 / path.name, path))
    assert set(values_of(before)) <= set(values_of(after))
