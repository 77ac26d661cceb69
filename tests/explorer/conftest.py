from urllib.parse import urlsplit

import pytest
from explorer.explorer_pages import serving
from helpers import EXAMPLES, example


@pytest.fixture(scope="session")
def url():
    with serving(example("tiny"), "--job", EXAMPLES / "jobs/small-job.yaml") as address:
        yield address


@pytest.fixture
def page(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        own, errors, hosts = context.new_page(), [], set()
        own.on("pageerror", lambda error: errors.append(error))
        own.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield own
        assert (errors, hosts) == ([], {"127.0.0.1"})
