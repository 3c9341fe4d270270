"""Prints each link of the manual that leads to no file or heading."""

import re

from pages import FENCE, PAGES, ROOT


def read_prose(page):
    return FENCE.sub("", page.read_text())


def list_anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", read_prose(page))
    return [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


for page in [*PAGES, *sorted(ROOT.glob("docs/reference/*.md"))]:
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", read_prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            print(f"{page.name}: {path}#{anchor}")
