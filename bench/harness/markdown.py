"""Tables, for the reports."""

from collections.abc import Iterable, Sequence


def make_table(rows: Iterable[dict[str, str]]) -> str:
    """Each row maps titles to cells. A column with no cell is left out."""
    rows = list(rows)
    every = dict.fromkeys(title for row in rows for title in row)
    titles = [title for title in every if any(row.get(title) for row in rows)]

    def write(cells: Iterable[str]) -> str:
        return "".join(f"| {cell.replace('|', '/')} " for cell in cells) + "|\n"

    body = "".join(write(row.get(title, "") for title in titles) for row in rows)
    return write(titles) + write("---" for _ in titles) + body if rows else ""


def make_section(title: str, *parts: str) -> str:
    """It is left out if its first part is empty."""
    if not parts[0]:
        return ""
    return "\n".join(f"{p.rstrip()}\n" for p in (f"### {title}", *parts) if p) + "\n"


def fold(summary: str, text: str) -> str:
    """A reader opens it with a click. It is left out if the text is empty."""
    return text and f"<details><summary>{summary}</summary>\n\n{text}\n</details>\n"


def list_names(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
