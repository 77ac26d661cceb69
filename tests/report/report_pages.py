"""The commands whose pages the tests open, and ways to read a page."""

import shlex

from helpers import FEW_SAMPLES

LONG_NAME = "thelongestnamethatanyonewouldgivetoasite"
SMALL_JOB = "jobs/small-job.yaml --set run.runs=4"
ON_TINY = f"{SMALL_JOB} --region tiny.yaml"
POWER = f"power {ON_TINY} --set power.duration=20min"
SHORT_HEADROOM = (
    "simulate packets/headroom.yaml --set traffic.0.size=20MB --set graph.length=2km"
    " --set timeout=2ms"
)
# Each is run in the examples' folder.
COMMANDS = {
    "metro": f"plan metro/metro.yaml --set {FEW_SAMPLES}",
    "tiny": f"plan tiny.yaml --set {FEW_SAMPLES}",
    "one-route": f"plan tiny.yaml --set {FEW_SAMPLES} --set 'demand.survive=[route]'"
    " --set 'backbone.spans.1={between: [hub, far], routes: {only: {length: 9km, links: 8}}}'",
    "unsurvived": f"plan tiny.yaml --set {FEW_SAMPLES} --set 'demand.survive=[cable, power]'"
    " --set 'demand.ring=3 Tbps'",
    "long-names": f"plan tiny.yaml --set {FEW_SAMPLES} --set backbone.topology="
    " --set backbone.hub= --set 'racks={units: 48, power: 17kW}'"
    f" --set 'sites={{{LONG_NAME}: {{fabrics: {{a: {{type: mini, distance: 9m}}}}}},"
    f" b: {{fabrics: {{{LONG_NAME[::-1]}: {{type: mini, distance: 9m}}}}}}}}'"
    f" --set 'backbone.spans=[{{between: [{LONG_NAME}, b], distance: 2km}}]'",
    "training": "train jobs/llama-405b.yaml --set run.runs=4 --set stragglers.hosts=1%",
    "ring-short": f"train {ON_TINY} --set global_batch=12 --set sequence=4096"
    " --set stragglers.fabrics=b",
    "layouts": f"train {SMALL_JOB} --search",
    "no-layout": f"train {SMALL_JOB} --search --set gpus=1 --set parallel.tp=1 --set gpu=a100",
    "power": f"{POWER} --set 'sites.hub.facility.halls.one={{fabrics: [a], power: 1MW}}'",
    "tripped": f"{POWER} --set power.oversubscription=3 --set power.rack_limit=40kW"
    " --set sites.hub.facility.power=9kW",
    "ramp": f"{POWER} --set sites.hub.facility.ramp=10W",
    "weak-battery": f"{POWER} --set 'sites.hub.facility={{ramp: 10W, battery: 1MWh,"
    " battery_power: 5W}'",
    "stuck-sweep": f"{SHORT_HEADROOM} --vary 'pfc.headroom=planned,0.1 rtt'",
    "stuck": f"{SHORT_HEADROOM} --set 'pfc.headroom=0.1 rtt'",
    "deadlock": "simulate packets/deadlock.yaml",
    "dropping": "simulate packets/shared-buffer.yaml",
    "lossy": "simulate packets/control-queue.yaml --set control_queue=lossy",
    "clean-sweep": "simulate packets/xon.yaml --set traffic.0.size=100MB"
    " --vary 'pfc.xon=1 rtt,320kB'",
    "search": f"optimise tiny.yaml --set {FEW_SAMPLES} --vary bag.planes=2,4"
    " --vary 'demand.survive=[cable],[cable,device]'",
    "priced-search": f"optimise shared/two-jobs.yaml --set {FEW_SAMPLES} --vary bag.planes=2,4"
    " --set 'prices={arista-7804r4: 120000, 7800r4 line card: 150000, 800G FR4 LITE optic: 900}'"
    " --set 'costs={years: 5, kwh: 0.09, gpu_hour: 3}'",
}


def words_of(name):
    return shlex.split(COMMANDS[name])


def section(page, heading):
    """The text from a heading to the next h2."""
    return heading_named(page, heading).evaluate("""heading => {
        const texts = [];
        let at = heading;
        while ((at = at.nextElementSibling) && at.tagName != "H2") texts.push(at.innerText);
        return texts.join("\\n");
    }""")


def heading_named(page, heading):
    return page.get_by_role("heading", name=heading, exact=True)


def rows_after(anchor):
    """Of the next table, each as its cells' texts by their column's heading."""
    table = anchor.locator("xpath=following::table[1]")
    headings = table.locator("th").all_text_contents()
    rows = table.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    )
    return [dict(zip(headings, row, strict=True)) for row in rows]
