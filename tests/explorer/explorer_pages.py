"""Starting the explorer as a user does, and working its page."""

import http.client
import json
from contextlib import contextmanager
from subprocess import PIPE
from urllib.parse import urlsplit

from helpers import command_line, started
from playwright.sync_api import expect

expect.set_options(timeout=60_000)


@contextmanager
def serving(*arguments, port=0):
    with started(*command_line("serve", *arguments, "--port", port), stdout=PIPE) as server:
        yield server.stdout.readline().split()[1]


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def get_json(url, path):
    return json.loads(get(url, path)[1])


def thing(page, selector):
    return page.locator(f'[data-selector="{selector}"]')


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def settle(page):
    expect(page.locator("#canvas svg")).to_be_visible()
    expect(page.locator("body.busy")).to_have_count(0)


def find(page, text):
    page.fill("#find", text)
    page.keyboard.press("Enter")
    expect(page.locator("#chosen button").first).to_be_focused()
