"""The Dimmer against stand-in BMCs: under a real Prometheus, and poll by poll."""

import asyncio
import json
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, closing
from urllib.request import urlopen

import pytest
from helpers import command_line, example, line_of, need, prometheus_in, spawn, started, wait_for
from prometheus_client.parser import text_string_to_metric_families
from redfish_stand_in import FIXED_W, HEATING_S, RATING_W, Feed
from surface import assert_kept, assert_keys_kept, metric_facts

from superspine import InputError
from superspine.ops.dimmer.cluster import open_cluster
from superspine.ops.dimmer.control import Controller
from superspine.ops.dimmer.metrics import metrics_text
from superspine.ops.metrics_server import serve_metrics

QUICK = "timeout: 1s\ncontrol: {poll: 15s, stale: 60s, down: 10%, up: 10%}"


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def feed(tmp_path):
    with closing(Feed(tmp_path, more=QUICK)) as own:
        yield own


def fetched(url):
    try:
        return urlopen(url, timeout=10).read().decode()
    except OSError:
        return ""


@pytest.fixture
def prometheus(tmp_path):
    """Its URL, and the feeds that it scrapes, by name."""
    need(shutil.which("prometheus"), "Debian's prometheus")
    feeds = {}

    def text():
        yield 'odd_watts{kind="nan"} NaN\nodd_watts{kind="kw"} 4.2\n'
        for name, feed in list(feeds.items()):
            yield f'load_watts{{feed="{name}"}} {feed.metered_w()}\n'

    target = f"127.0.0.1:{serve_metrics(text, '127.0.0.1', 0)}"
    scrape = {
        "job_name": "m",
        "scrape_interval": "250ms",
        "static_configs": [{"targets": [target]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [scrape]}))
    with prometheus_in(tmp_path) as url:
        wait_for(lambda: "4.2" in fetched(f"{url}/api/v1/query?query=odd_watts"))
        yield url, feeds


@pytest.mark.lab
@pytest.mark.alone
def test_a_surge_trips_the_breaker_only_without_the_dimmer(tmp_path, prometheus):
    url, scraped = prometheus
    names = ("without", "dry", "with", "gone", "stuck", "killed")
    with ExitStack() as stack:
        feeds = {name: stack.enter_context(closing(Feed(tmp_path / name, url))) for name in names}
        scraped |= feeds

        def start(name):
            command = command_line("dimmer", feeds[name].file, "--port", 0)
            command += [] if name == "dry" else ["--apply"]
            return stack.enter_context(started(*command, stdout=subprocess.PIPE))

        def metrics(name):
            families = text_string_to_metric_families(fetched(pages[name]))
            return {
                (own.name.removeprefix("superspine_dimmer_"), *own.labels.values()): own.value
                for family in families
                for own in family.samples
            }

        def warm(time_s):
            end = time.monotonic() + time_s
            while (before := time.monotonic()) < end:
                time.sleep(0.05)
                for feed in feeds.values():
                    feed.warm(time.monotonic() - before)

        dimmers = {name: start(name) for name in names[1:]}
        pages = {name: own.stdout.readline().split()[1] for name, own in dimmers.items()}
        wait_for(lambda: all(metrics(name).get(("reading_fresh", "feed")) for name in dimmers))
        # As an editor saves it.
        shutil.copy(feeds["with"].file, tmp_path / "edited")
        (tmp_path / "edited").replace(feeds["with"].file)
        assert spawn("dimmer", feeds["with"].file, "--safe", "--apply").returncode == 2
        # While the load is low, the GPUs have more than the breaker could bear.
        wait_for(lambda: all(feed.worst_w() > 1.28 * RATING_W for feed in feeds.values()))

        del scraped["gone"]
        feeds["stuck"].stuck_w = feeds["stuck"].load_w()
        for feed in feeds.values():
            feed.surge()
        warm(2.5)
        dimmers["killed"].kill()
        warm(1)
        left_w = feeds["killed"].limits_w()
        assert RATING_W < feeds["killed"].worst_w() < feeds["without"].worst_w()
        for host in feeds["killed"].hosts.values():
            host.written_w.clear()
        start("killed")
        warm(1.3 * HEATING_S)

        assert [name for name in names if feeds[name].tripped] == ["without", "dry"]
        assert not any(host.written_w for host in feeds["dry"].hosts.values())
        for name in names[2:]:
            assert 0.97 * RATING_W < feeds[name].load_w() <= RATING_W
            high_w, _, low_w, _ = feeds[name].limits_w()
            assert high_w > low_w + 300
        assert max(feeds["killed"].hosts["n3"].written_w) < left_w[2]
        assert metrics("dry")["applying",] == 0
        assert metrics("dry")["limit_watts", "low"] < metrics("dry")["reported_limit_watts", "low"]
        assert [metrics(name)["reading_fresh", "feed"] for name in names[2:5]] == [1, 0, 0]
        assert metrics("with")["load_watts", "feed"] == pytest.approx(RATING_W, rel=0.03)

        for host in feeds["with"].hosts.values():
            host.wants_w = 250
        wait_for(lambda: feeds["with"].worst_w() > RATING_W + 20)
        dimmers["with"].terminate()
        assert dimmers["with"].wait(60) == 0
        assert RATING_W - 10 < feeds["with"].worst_w() <= RATING_W


@pytest.mark.slow
def test_answers_of_prometheus_that_are_no_reading(tmp_path, prometheus):
    causes = {
        "load_watts{": "Prometheus says: .*parse error",
        "absent_watts": "gives 0 results",
        "odd_watts": "gives 2 results",
        'odd_watts{kind="nan"}': "no load",
        'odd_watts{kind="kw"}': "is that in watts",
        "odd_watts[1m]": "instant vector",
    }
    with closing(Feed(tmp_path, prometheus[0])) as feed:
        meter = open_cluster(feed.file).meters["feed"]
    for query, cause in causes.items():
        meter.breaker = meter.breaker.model_copy(update={"query": query})
        asyncio.run(meter.follow())
        assert meter.reading() is None
        assert re.search(cause, meter.problem)


def polled(feed, *stages):
    """The last state, after ten polls of each stage, with a meter that is never late."""

    async def polls():
        cluster = open_cluster(feed.file)
        cluster.meters["feed"]._query = lambda: {"feed": feed.metered_w()}
        controller = Controller(cluster, apply=True)
        await controller.start()
        for stage in stages:
            stage(controller)
            for _ in range(10):
                state = await controller.poll()
                await controller.finish_writes()
        return state

    return asyncio.run(polls())


def test_the_lowest_priority_gives_first_and_each_gpu_keeps_to_its_range(feed):
    polled(feed, lambda _: feed.surge())
    assert feed.limits_w() == [700, 700, *[pytest.approx(300, abs=1)] * 2]

    def less_room(_):
        feed.other_w = FIXED_W + 1000

    polled(feed, less_room, less_room)
    assert feed.limits_w()[2:] == [200, 200], "the least that all the job's GPUs take"
    assert 0.98 * RATING_W < feed.load_w() <= RATING_W, "the meter is believed over `fixed`"

    def lull(_):
        feed.other_w = FIXED_W
        for host in feed.hosts.values():
            host.wants_w = 100

    polled(feed, lull, lull)
    assert feed.limits_w() == [700, 700, 700, 650]
    for host in feed.hosts.values():
        assert host.least_w <= min(host.written_w) <= max(host.written_w) <= host.most_w


def test_an_overload_that_no_limit_can_end_is_an_error(feed):
    feed.other_w = 4500
    state = polled(feed, *[lambda _: feed.surge()] * 3)
    assert feed.limits_w() == [200] * 4
    assert [finding.code for finding in state.findings] == ["no-safe-limit"]


def test_a_reading_that_never_changes_can_only_lower_limits(feed):
    feed.stuck_w = 7000
    polled(feed, lambda _: None, lambda _: None)
    assert feed.worst_w() < RATING_W - 500


def test_a_jobs_least_raises_no_limit(feed):
    feed.file.write_text(feed.file.read_text().replace("priority:", "least: 690W, priority:"))
    for host in feed.hosts.values():
        host.limits_w = [500, 500]
    feed.surge()
    polled(feed, lambda _: None)
    assert feed.worst_w() <= RATING_W


def test_a_limit_that_a_bmc_lost_is_set_again(feed):
    def restart_bmc(controller):
        feed.hosts["n3"].limits_w = [700, 700]
        controller.cluster.bmcs["n3"].recheck_s = 0

    polled(feed, lambda _: feed.surge(), restart_bmc)
    assert feed.hosts["n3"].limits_w == [feed.hosts["n4"].limits_w[0]] * 2
    assert feed.load_w() <= RATING_W


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("fails", "GET got HTTP 503"),
        ("hangs", "no answer in 1 s"),
        ("ignores", "the limit stays at 700 W"),
        ("garbles", "no PowerLimitWatts"),
        ("disabled", "ControlMode is Disabled"),
        ("locked", "refuses the user or the password"),
    ],
)
def test_the_others_make_up_for_a_bmc_that_fails(feed, fault, cause):
    feed.hosts["n3"].fault = fault
    ended = spawn("dimmer", feed.file, "--safe", "--apply", "--json")
    result = json.loads(ended.stdout)
    assert ended.returncode == 3
    assert result["failed_bmcs"] == ["n3"]
    assert cause in result["findings"][-1]["message"]
    # Even if n3 draws all that it can.
    feed.hosts["n3"].limits_w = [700, 700]
    assert RATING_W - 110 <= feed.worst_w() <= RATING_W


@pytest.mark.slow
def test_safe_limits_are_only_shown_without_apply_and_may_not_exist(feed):
    shown = spawn("dimmer", feed.file, "--safe")
    assert (shown.returncode, feed.worst_w()) == (0, 6500)
    assert "Would leave high at 700 W, low at 300 W" in shown.stdout
    assert "Prometheus cannot be reached" in shown.stdout

    feed.file.write_text(feed.file.read_text().replace(f"fixed: {FIXED_W}W", "fixed: 4kW"))
    ended = spawn("dimmer", feed.file, "--safe", "--apply")
    assert (ended.returncode, feed.limits_w()) == (1, [200] * 4)
    assert "no limits make feed safe" in ended.stdout


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("hosts: n[1-4]", "hosts: n[1-5]", "in no job: n5"),
        ("hosts: [n3, n4]", "hosts: [n3, n4, n9]", "behind no breaker: n9"),
        ("hosts: [n3, n4]", "hosts: [n2, n3, n4]", "already in another job: n2"),
        ("hosts: n[1-4]", "hosts: n[4-1]", "not a list of hosts"),
        ("GPU_[0-1]", "GPU_*", "no path"),
        ('"n4": "127', '"n4": "http://127', "not a BMC's address"),
        ('"n4":', '"n7":', "n7 is in no job"),
        ("http://127", "file://127", "not a URL"),
        ("rating: 5000W", "rating: 5000", "unit"),
        ("stale: 60s", "stale: 1s", "no reading could be fresh"),
        ("down: 10%", "cap: 90%", "uncap <= target <= cap"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(feed, old, new, cause):
    feed.file.write_text(feed.file.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause) as refused:
        open_cluster(feed.file)
    assert refused.value.findings[0].line == line_of(feed.file, new)


@pytest.mark.slow
def test_its_json_and_metrics_are_kept(feed):
    assert_keys_kept("dimmer", json.loads(spawn("dimmer", feed.file, "--safe", "--json").stdout))
    state = polled(feed, lambda _: None)
    assert_kept("metrics-dimmer", metric_facts(metrics_text(state, 0)))


def test_the_example_opens(monkeypatch):
    monkeypatch.setenv("SUPERSPINE_PASSWORD", "x")
    cluster = open_cluster(example("operations/dimmer"))
    assert (len(cluster.bmcs), len(cluster.bmcs["n01"].paths)) == (16, 8)
    assert cluster.bmcs["n16"].https.host == "n16-bmc.example.com"
