"""Every kind of page, on paper and on screens."""

import re
import shutil
import subprocess
from collections import Counter

import pytest
from helpers import need

pytestmark = pytest.mark.slow

PAGES = [
    *("metro", "unsurvived", "long-names", "training", "ring-short", "layouts"),
    *("power", "stuck-sweep", "search", "priced-search"),
]
MARGINS_MM = 24
PAPER_MM = {"A4": 210, "Letter": 215.9}
PX_PER_MM = 96 / 25.4

# Elements that reach beyond the page's width, or hide some of what they hold.
CUT_OFF = """() => [...document.querySelectorAll("main *:not(svg *)")]
    .filter(own => own.getBoundingClientRect().right > innerWidth + 1
        || (getComputedStyle(own).overflowX != "visible" && !own.matches("svg")
            && own.scrollWidth > own.clientWidth + 1))
    .map(own => own.outerHTML.slice(0, 120))"""
CLIPPED_LABELS = """() => [...document.querySelectorAll("svg text")]
    .filter(own => own.getBBox().x < 0
        || own.getBBox().x + own.getBBox().width > own.ownerSVGElement.viewBox.baseVal.width)
    .map(own => own.textContent)"""
# Words of an ordinary length that a narrow column has split over lines.
SPLIT_WORDS = """() => {
    const split = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const text = texts.currentNode;
        if (!text.parentElement.closest("td, th")) continue;
        for (const word of text.data.matchAll(/(?<=^|\\s)\\w{2,12}\\b/g)) {
            const range = new Range();
            range.setStart(text, word.index);
            range.setEnd(text, word.index + word[0].length);
            if (range.getClientRects().length > 1) split.push(word[0]);
        }
    }
    return split;
}"""
ALL_TEXT = """() => {
    const main = document.querySelector("main").cloneNode(true);
    main.querySelectorAll("nav, svg").forEach(own => own.remove());
    return main.textContent;
}"""


def letters(text):
    return Counter(re.findall(r"[a-z0-9]", text.lower()))


def pdf_text(page, paper):
    need(shutil.which("pdftotext"), "poppler-utils")
    pdf = page.pdf(format=paper)
    return subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=pdf).decode()


@pytest.mark.parametrize("paper", PAPER_MM)
@pytest.mark.parametrize("name", PAGES)
def test_a_page_prints_whole(opened, name, paper):
    page = opened(name)
    printed = pdf_text(page, paper)
    # Lines wrap and headings repeat on paper, but nothing may be missing.
    assert not letters(page.evaluate(ALL_TEXT)) - letters(printed)

    page.emulate_media(media="print")
    width_px = int((PAPER_MM[paper] - MARGINS_MM) * PX_PER_MM)
    page.set_viewport_size({"width": width_px, "height": 1000})
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(SPLIT_WORDS) == []
    assert page.evaluate(CLIPPED_LABELS) == []


@pytest.mark.parametrize("paper", PAPER_MM)
@pytest.mark.parametrize("name", ["metro", "stuck-sweep"])
def test_folded_sections_print_open(opened, name, paper):
    page = opened(name)
    assert page.locator("details:not([open])").count()
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = false)")
    folded = pdf_text(page, paper)
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    assert folded == pdf_text(page, paper)
    for cell in page.locator("details tr:last-child td.r").all_inner_texts():
        assert cell in folded


def test_flags_copied_from_paper_are_one_command(opened):
    page = opened("layouts")
    on_screen = page.locator(".flags").first.inner_text()
    on_paper = re.search(r"--set (.* \\\n)+.*", pdf_text(page, "A4"))[0]
    assert subprocess.check_output(["sh", "-c", f"echo {on_paper}"], text=True) == f"{on_screen}\n"


@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits_a_laptop_and_a_phone_and_has_no_script(opened, name):
    page = opened(name)
    assert page.locator("script").count() == 0
    if name != "long-names":
        assert page.evaluate(CUT_OFF) == []
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(SPLIT_WORDS) == []
