"""The time from a click in Chromium until the page is redrawn, at every level of zoom."""

import shutil
import statistics
import subprocess
from pathlib import Path

from measure import EXAMPLES, SUPERSPINE, Scoreboard
from playwright.sync_api import Page, sync_playwright

TIMED_CLICK = """async ([nth, action]) => {
  const nodes = document.querySelectorAll("#canvas .node");
  nodes[Math.floor(nth * nodes.length)].dispatchEvent(new Event("click"));
  const buttons = [...document.querySelectorAll("#figures button")];
  const button = buttons.find((own) => own.textContent === action);
  const start = performance.now();
  button.click();
  while (document.body.classList.contains("busy")) await new Promise((done) => setTimeout(done, 1));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""
# Each round starts afresh, on something that the server has not yet failed or drained.
ROUNDS = (["Fail", "Trace"], ["Drain", "ECMP"], ["Fail"], ["Drain"])


def clicks_ms(page: Page, url: str, views: list[str]) -> list[float]:
    page.goto(url)
    page.wait_for_selector("#worst button", timeout=600_000)
    times_ms = []
    for view in views:
        own_ms = []
        for nth, actions in enumerate(ROUNDS):
            page.goto(f"{url}?view={view}")
            page.wait_for_selector("#canvas svg")
            for action in actions:
                own_ms.append(page.evaluate(TIMED_CLICK, [nth / len(ROUNDS), action]))
                if page.inner_text("#errors"):
                    raise SystemExit(page.inner_text("#errors"))
        print(f"  {view}: {[round(own) for own in own_ms]} ms", flush=True)
        times_ms += own_ms
    return times_ms


def views_of(site: str, fabric: str) -> list[str]:
    views = ["region", f"site:{site}", f"plane:{site}/1", f"device:{site}-bag-1-1"]
    return [*views, f"fabric:{fabric}", f"pod:{fabric}/1", f"device:{fabric}-stsw-1-*"]


def measure_region(page: Page, region: Path, views: list[str]) -> list[float]:
    job = EXAMPLES / "jobs/llama-405b.yaml"
    command = [*SUPERSPINE, "serve", str(region), "--job", str(job), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            return clicks_ms(page, server.stdout.readline().split()[1], views)
        finally:
            server.terminate()


def main() -> None:
    board = Scoreboard()
    of_a_dsf = ["fabric:dsf1", "pod:dsf1/1", "device:dsf1-edsw-*"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name, views, most_ms in (
            ("prometheus", views_of("sr1", "nsf1") + of_a_dsf, 300),
            ("lopsided/million-lopsided", views_of("s1", "s1a"), 1000),
        ):
            times_ms = measure_region(page, EXAMPLES / f"{name}.yaml", views)
            board.show(f"{name}: a click, median", statistics.median(times_ms), "ms")
            board.show(f"{name}: a click, slowest of {len(times_ms)}", max(times_ms), "ms", most_ms)
    board.finish()


if __name__ == "__main__":
    main()
