"""Shares of the read ceiling, as SVG.

The background is the page's, so each colour shows on both white and black, and
each series has a shape of its own.
"""

import math
import statistics
from collections.abc import Iterable
from html import escape

from harness.entrants import DYNAMIC, PEERS, STATIC
from harness.figures import Figures
from harness.targets import LEAST_SHARE, LEAST_SHARE_IN_SWEEP

WIDTH = 760
INK = "#767e88"
BLUE = "#3b8eea"
ORANGE = "#d9730d"
# Each is a colour and a path about the origin.
MARKS = {
    STATIC: (BLUE, "m-3-3h6v6h-6z"),
    DYNAMIC: (ORANGE, "m0-4 4 4-4 4-4-4z"),
    "numpy": ("#1f9e6e", "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0"),
    "torch-eager": (ORANGE, "m0-5.5 5.5 9.5h-11z"),
    "torch-compile": ("#d64550", "m0 5.5 5.5-9.5h-11z"),
    "jax": ("#b95fd0", "m0-5.5 5.5 5.5-5.5 5.5-5.5-5.5z"),
}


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
TARGET = f'stroke="{INK}" stroke-dasharray="4 3"'


def mark(x: float, y: float, contender: str) -> str:
    colour, path = MARKS[contender]
    return f'<path d="M{x:.1f} {y:.1f}{path}" fill="{colour}"/>'


def make_legend(x: float, titles: dict[str, str], target: str) -> list[str]:
    parts = []
    for name, title in titles.items():
        parts += [mark(x, 12, name), write(x + 10, 12, title, "start")]
        x += 42 + 6.5 * len(title)
    line = draw([(x - 4, 12), (x + 14, 12)], TARGET)
    return [*parts, line, write(x + 20, 12, target, "start")]


def get_shares(cases: list[Figures], contender: str) -> list[tuple[Figures, float]]:
    shares = [(case, case.share(contender)) for case in cases]
    return [(case, statistics.median(rounds)) for case, rounds in shares if rounds]


def get_ticks(cases: list[Figures], contenders: Iterable[str]) -> list[float]:
    """From 0 to past both 1 and the largest share."""
    most = max([1, *(s for name in contenders for _, s in get_shares(cases, name))])
    step = 0.2 * math.ceil(most / 1.6)
    return [i * step for i in range(math.ceil(most / step) + 1)]


def chart_cases(cases: list[Figures]) -> str:
    """A bar for Tile on each case, and a mark for each peer."""
    left, right, top, pitch = 140, WIDTH - 20, 30, 22
    bottom = top + pitch * len(cases)
    titles = {STATIC: "Tile"} | {
        p: PEERS[p].title for p in PEERS if get_shares(cases, p)
    }
    ticks = get_ticks(cases, titles)

    def get_x(share: float) -> float:
        return left + (right - left) * share / ticks[-1]

    def get_y(case: Figures) -> float:
        return top + pitch * (cases.index(case) + 0.5)

    parts = make_legend(left + 4, titles, "target, if large")
    for tick in ticks:
        parts.append(draw([(get_x(tick), top), (get_x(tick), bottom)], GRID))
        parts.append(write(get_x(tick), bottom + 12, f"{tick:.1f}"))
    parts.append(write((left + right) / 2, bottom + 32, "Share of the read ceiling"))
    for case in cases:
        parts.append(write(left - 10, get_y(case), case.case["name"], "end"))
    for case, share in get_shares(cases, STATIC):
        ends = [(left, get_y(case)), (get_x(share), get_y(case))]
        parts.append(
            draw(ends, f'stroke="{BLUE}" stroke-opacity=".3" stroke-width="16"')
        )
        end = [(get_x(share), get_y(case) + side) for side in (-8, 8)]
        parts.append(draw(end, f'stroke="{BLUE}" stroke-width="4"'))
    parts.append(draw([(get_x(LEAST_SHARE), y) for y in (top, bottom)], TARGET))
    for peer in PEERS:
        parts += [mark(get_x(s), get_y(c), peer) for c, s in get_shares(cases, peer)]
    return make_svg("Shares of the read ceiling, by case", bottom + 44, parts)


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
        draw([(x, get_y(LEAST_SHARE_IN_SWEEP)) for x in (left, right)], TARGET)
    )
    for name in (DYNAMIC, STATIC):
        points = [
            (get_x(c.case["shape"][1]), get_y(s)) for c, s in get_shares(cases, name)
        ]
        parts.append(draw(points, f'stroke="{MARKS[name][0]}" stroke-width="1.5"'))
        parts += [mark(x, y, name) for x, y in points]
    return parts


def chart_sweeps(cases: list[Figures]) -> str:
    """A panel for the row lengths, and one for the column counts."""
    titles = {STATIC: "static shape", DYNAMIC: "dynamic shape"}
    ticks = get_ticks(cases, titles)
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
    main = [case for case in cases if case.case["group"] == "main"]
    return {
        "images/cpu-cases.svg": chart_cases(main),
        "images/cpu-sweeps.svg": chart_sweeps(cases),
    }
