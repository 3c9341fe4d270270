"""Prints each link of the manual that leads to no file or heading.

Usage: links.py ROOT
"""

import re
import sys
from pathlib import Path


def read_prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text())


def list_anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", read_prose(page))
    return [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


root = Path(sys.argv[1])
for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", read_prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            print(f"{page.name}: {path}#{anchor}")
