"""Shares of the ceiling, as SVG.

The background is the page's, so each colour shows on both white and black, and
each series has a shape of its own.
"""

import math
import statistics
from collections.abc import Iterable
from html import escape

from harness.cases import RACED
from harness.entrants import DYNAMIC, STATIC
from harness.figures import Figures
from harness.targets import LEAST_SHARE_IN_SWEEP

WIDTH = 760
# Where the lines of cases start, and the height of each.
TOP, PITCH = 30, 17
INK = "#767e88"
BLUE = "#3b8eea"
ORANGE = "#d9730d"
# Each is a colour and a path about the origin.
Mark = tuple[str, str]
SQUARE, DIAMOND = (BLUE, "m-3-3h6v6h-6z"), (ORANGE, "m0-4 4 4-4 4-4-4z")
MARKS = {STATIC: SQUARE, DYNAMIC: DIAMOND}


def make_svg(title: str, height: int, parts: Iterable[str]) -> str:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
        f'width="{WIDTH}" font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    return "\n".join([head, f"<title>{title}</title>", *parts, "</svg>\n"])


def write(x: float, y: float, text: str, anchor: str = "middle") -> str:
    """`y` is the middle of the letters."""
    place = f'x="{x:.0f}" y="{y + 4.5:.0f}" text-anchor="{anchor}"'
    return f"<text {place}>{escape(text)}</text>"


def draw(points: Iterable[tuple[float, float]], style: str) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" {style}/>'


GRID = f'stroke="{INK}" stroke-opacity=".25"'
DASHES = f'stroke="{INK}" stroke-dasharray="4 3"'


def mark(x: float, y: float, shape: Mark) -> str:
    colour, path = shape
    return f'<path d="M{x:.1f} {y:.1f}{path}" fill="{colour}"/>'


def make_legend(x: float, titles: dict[Mark, str], dashes: str) -> list[str]:
    parts = []
    for shape, title in titles.items():
        parts += [mark(x, 12, shape), write(x + 10, 12, title, "start")]
        x += 42 + 6.5 * len(title)
    line = draw([(x - 4, 12), (x + 14, 12)], DASHES)
    return [*parts, line, write(x + 20, 12, dashes, "start")]


def get_shares(cases: list[Figures], contender: str) -> list[tuple[Figures, float]]:
    """With no name, those of the entrant that stands for Tile."""
    shares = [(case, case.share(contender)) for case in cases]
    return [(case, statistics.median(rounds)) for case, rounds in shares if rounds]


def get_ticks(cases: list[Figures], contenders: Iterable[str]) -> list[float]:
    """From 0 to past both 1 and the largest share."""
    most = max([1, *(s for name in contenders for _, s in get_shares(cases, name))])
    step = 0.2 * math.ceil(most / 1.6)
    return [i * step for i in range(math.ceil(most / step) + 1)]


def draw_cases(
    lines: list[Figures | str], left: int, bottom: int, ticks: list[float]
) -> list[str]:
    """A bar for Tile on each case, and a mark for its best peer. Text is a title."""

    def get_x(share: float) -> float:
        return left + 230 * share / ticks[-1]

    parts = [draw([(get_x(1), TOP), (get_x(1), bottom)], DASHES)]
    for tick in ticks:
        parts.append(draw([(get_x(tick), TOP), (get_x(tick), bottom)], GRID))
        parts.append(write(get_x(tick), bottom + 12, f"{tick:.1f}"))
    for place, line in enumerate(lines):
        y = TOP + PITCH * (place + 0.5)
        if isinstance(line, str):
            parts.append(f'<g font-weight="bold">{write(left - 8, y, line, "end")}</g>')
            continue
        x = get_x(statistics.median(line.share()))
        bar = f'stroke="{BLUE}" stroke-opacity=".3" stroke-width="11"'
        parts.append(write(left - 8, y, line.case["name"], "end"))
        parts += [draw([(left, y), (x, y)], bar), mark(x, y, SQUARE)]
        if line.best_peer and (theirs := line.share(line.best_peer)):
            parts.append(mark(get_x(statistics.median(theirs)), y, DIAMOND))
    return parts


def chart_cases(cases: list[Figures]) -> str:
    """The large cases, in two panels of three groups."""
    cases = [
        c
        for c in cases
        if c.case["group"] in RACED and c.case["is_large"] and c.share()
    ]
    panels: list[list[Figures | str]] = [[], []]
    for place, (group, title) in enumerate(RACED.items()):
        if members := [c for c in cases if c.case["group"] == group]:
            panels[2 * place // len(RACED)] += [title, *members]
    bottom = TOP + PITCH * max(map(len, panels))
    ticks = get_ticks(cases, ["", *{c.best_peer for c in cases}])
    parts = [
        write(8, 12, "Share of the ceiling", "start"),
        *make_legend(420, {SQUARE: "Tile", DIAMOND: "its best peer"}, "the ceiling"),
    ]
    for left, lines in zip((135, 515), panels, strict=True):
        parts += draw_cases(lines, left, bottom, ticks)
    return make_svg("Shares of the ceiling, by case", bottom + 24, parts)


def draw_sweep(
    cases: list[Figures], left: int, label: str, ticks: list[float]
) -> list[str]:
    right, top, bottom = left + 320, 34, 234

    def get_x(length: int) -> float:
        return left + (right - left) * math.log2(length) / 20

    def get_y(share: float) -> float:
        return bottom - (bottom - top) * share / ticks[-1]

    parts = [write((left + right) / 2, bottom + 34, label)]
    for tick in ticks:
        parts.append(draw([(left, get_y(tick)), (right, get_y(tick))], GRID))
        parts.append(write(left - 8, get_y(tick), f"{tick:.1f}", "end"))
    for power, text in enumerate(["1", "16", "256", "4K", "64K", "1M"]):
        parts.append(draw([(get_x(16**power), y) for y in (top, bottom)], GRID))
        parts.append(write(get_x(16**power), bottom + 14, text))
    parts.append(
        draw([(x, get_y(LEAST_SHARE_IN_SWEEP)) for x in (left, right)], DASHES)
    )
    for name in (DYNAMIC, STATIC):
        points = [
            (get_x(c.case["shape"][1]), get_y(s)) for c, s in get_shares(cases, name)
        ]
        parts.append(draw(points, f'stroke="{MARKS[name][0]}" stroke-width="1.5"'))
        parts += [mark(x, y, MARKS[name]) for x, y in points]
    return parts


def chart_sweeps(cases: list[Figures]) -> str:
    """A panel for the row lengths, and one for the column counts."""
    cases = [case for case in cases if case.case["group"] in ("rows", "columns")]
    titles = {MARKS[name]: f"{name} shape" for name in MARKS}
    ticks = get_ticks(cases, MARKS)
    parts = [
        write(8, 12, "Share of the read ceiling", "start"),
        *make_legend(420, titles, "target"),
    ]
    for left, group, label in [
        (38, "rows", "Row sums, by row length"),
        (420, "columns", "Column sums, by column count"),
    ]:
        chosen = [case for case in cases if case.case["group"] == group]
        parts += draw_sweep(chosen, left, label, ticks)
    return make_svg("Shares of the read ceiling, by length", 280, parts)


def make_charts(cases: list[Figures]) -> dict[str, str]:
    """By the paths that the report gives them."""
    return {
        "images/cpu-cases.svg": chart_cases(cases),
        "images/cpu-sweeps.svg": chart_sweeps(cases),
    }
