import pytest
from helpers import EXAMPLES, run
from report_pages import words_of


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """The folder that a command of `COMMANDS` writes. Each is run once, on first use."""
    root = tmp_path_factory.mktemp("reports")

    def folder(name):
        if not (root / name).exists():
            result = run(*words_of(name), "--out", root / name, cwd=EXAMPLES)
            assert result.returncode in (0, 1), result.stdout + result.stderr
        return root / name

    return folder


@pytest.fixture
def opened(browser, written, few_pairs):
    page = browser.new_page(viewport={"width": 1280, "height": 800})

    def open_page(name):
        (path,) = written(name).glob("*.html")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
