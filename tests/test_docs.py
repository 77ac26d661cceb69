import re
import shlex

import pytest
import reference
import typer
from helpers import ROOT, blocks, documented, edited, example, run, run_page
from labs import lab_name

from superspine.cli.main import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These are run by tests of their own.
RUN_ELSEWHERE = ("README.md", "tutorial.md", "growing.md", "drill.md", "simulating.md")
IN_THE_LAB = ("lab.md", "operating.md")
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


def has_commands(page):
    return page.name not in RUN_ELSEWHERE + IN_THE_LAB and documented(page)


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(has_commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_work(page, tmp_path, few_pairs):
    assert run_page(page, tmp_path)


def follow(text, folder, **options):
    """Run each `sh` block. A `text` block is part of what the last one printed, `...` any text."""
    printed, compared = "", 0
    for language, block in re.findall(r"```(sh|text)\n(.*?)```", text, re.DOTALL):
        if language == "text":
            pattern = ".*".join(re.escape(part) for part in re.split(r"\.\.\.\n?", block))
            assert re.search(pattern, re.sub(" +\n", "\n", printed), re.DOTALL), (block, printed)
            compared += 1
            continue
        printed = ""
        for command in block.splitlines():
            result = run(*shlex.split(command, comments=True)[1:], cwd=folder, **options)
            assert result.returncode == ("# exits 1" in command), (command, result)
            printed += result.stdout
    return compared


@pytest.mark.slow
def test_the_tutorial_prints_what_is_shown_until_it_needs_routers(tmp_path):
    assert follow(TUTORIAL[: TUTORIAL.index("## 5. Operate it")], tmp_path) == 5


@pytest.mark.lab
def test_the_whole_tutorial_prints_what_is_shown(tmp_path):
    with lab_name() as name:
        assert follow(TUTORIAL, tmp_path, env={"SUPERSPINE_LAB": name}) == 9


def test_the_commands_of_the_readme_are_steps_of_the_tutorial():
    readme, tutorial = (
        [shlex.split(command, comments=True) for command in documented(page)]
        for page in (ROOT / "README.md", "tutorial.md")
    )
    assert readme
    assert readme == [words for words in tutorial if words in readme]


@pytest.mark.lab
@pytest.mark.parametrize("page", IN_THE_LAB)
def test_the_commands_work_in_the_lab(page, tmp_path):
    # Half the routers, under the same names.
    halved = [(f"{key}: 2", f"{key}: 1") for key in ("pods", "leaves_per_pod", "spine_planes")]
    slim = edited(tmp_path, "tiny", *halved, ("per_rack: 8", "per_rack: 4"), ("3Tbps", "1.5Tbps"))
    with lab_name() as name:
        assert run_page(page, tmp_path, slim, env={"SUPERSPINE_LAB": name})


def test_the_reference_is_fresh():
    for page, text in reference.pages().items():
        assert page.read_text() == text, "run `make reference`"


def test_every_help_has_an_example_that_parses():
    commands = [([], typer.main.get_command(app))]
    for words, command in commands:
        inner = getattr(command, "commands", {})
        commands += [([*words, name], own) for name, own in inner.items()]
        shown = re.search(r"Example: (.*)", command.help, re.DOTALL)
        assert shown, words
        assert command.hidden or " ".join(["superspine", *words]) in shown[1]
        known = {flag for own in command.params for flag in own.opts + own.secondary_opts}
        assert inner or set(re.findall(r"--[a-z-]+", shown[1].split(" -- ")[0])) <= known, words
    assert len(commands) > 25


def test_shell_completion():
    typed = {"_SUPERSPINE_COMPLETE": "complete_bash", "COMP_CWORD": "2"}
    assert run(env=typed | {"COMP_WORDS": "superspine lab ve"}).stdout == "verify\n"


@pytest.mark.slow
def test_the_walk_through(tmp_path, few_pairs):
    commands = documented("growing.md")
    assert len(commands) == 7
    for command in commands:
        result = run(*shlex.split(command)[1:], cwd=tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr
    for table in ("devices.csv", "cables.csv"):
        old, new = ((tmp_path / plan / table).read_text() for plan in ("plan", "plan-grown"))
        assert set(old.splitlines()) < set(new.splitlines())
    assert "**drain** `plane:campus/2`" in (tmp_path / "change/procedure.md").read_text()
    assert (tmp_path / "configs/old-spine1.example.com.add-on.cfg").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "goodput"), [("paft", "79.8%"), ("restart", "44.4%")])
def test_the_example_of_the_paper_shows_the_goodput_that_is_quoted(mode, goodput):
    screen = run("train", example("jobs/ft-hsdp"), "--set", f"recovery.mode={mode}").stdout
    assert f"goodput  {goodput}" in screen
    assert goodput in (ROOT / "docs/training.md").read_text()


def test_the_python_example(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(blocks("planning.md", "python")[0], names)
    assert names["plan"].gpus == 48


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)(?:#([^)]+))?\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", own).replace(" ", "-") for own in headings]
            assert anchor in anchors, (target, anchor)
