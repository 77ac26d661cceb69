import re
import shlex
import shutil

import pytest
from helpers import EXAMPLES, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_walk_through(tmp_path):
    folder = shutil.copytree(EXAMPLES / "brownfield", tmp_path / "work")
    commands = [line for block in blocks("growing.md", "sh") for line in block.splitlines()]
    assert len(commands) == 6
    for command in commands:
        result = run(*shlex.split(command)[1:], cwd=folder)
        assert result.returncode == 0, result.stdout + result.stderr
    for table in ("devices.csv", "cables.csv"):
        old, new = ((folder / plan / table).read_text() for plan in ("plan", "plan-grown"))
        assert set(old.splitlines()) < set(new.splitlines())
    assert "**drain** `plane:campus/2`" in (folder / "change/procedure.md").read_text()
    assert (folder / "configs/old-spine1.example.com.add-on.cfg").exists()


def test_the_python_example(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(blocks("planning.md", "python")[0], names)
    assert names["plan"].gpus == 48


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#]+)(?:#([^)]+))?\)", page.read_text()):
        assert (page.parent / target).exists()
        if heading:
            assert f"# {heading.replace('-', ' ')}\n" in (page.parent / target).read_text().lower()
