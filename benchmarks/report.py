"""The table, in Markdown, and the JSON."""

import json
import statistics
from dataclasses import asdict
from pathlib import Path

from measure import Row


def line(cells: list[str]) -> str:
    name, sizes, *figures = cells
    return "| " + " | ".join([name.ljust(14), sizes.ljust(28), *(figure.rjust(9) for figure in figures)]) + " |"


def heading(contenders: list[str]) -> str:
    return "\n".join(
        [
            "Microseconds per call. The ratio is the best peer's time over ours.\n",
            line(["workload", "sizes", *contenders, "ratio"]),
            line(["-" * 14, "-" * 28, *["-" * 8 + ":"] * (len(contenders) + 1)]),
        ]
    )


def row_line(row: Row, contenders: list[str]) -> str:
    def cell(name: str) -> str:
        if name in row.microseconds:
            return f"{row.microseconds[name]:.0f}"
        return "FAILED" if name in row.failures else ""

    ratio = row.ratio()
    sizes = " ".join(f"{name}={value}" for name, value in row.sizes.items())
    return line([row.workload, sizes, *map(cell, contenders), f"{ratio:.2f}" if ratio else ""])


def ratios_by_group(rows: list[Row]) -> dict[str, list[float]]:
    groups: dict[str, list[float]] = {}
    for row in rows:
        if ratio := row.ratio():
            groups.setdefault(row.group, []).append(ratio)
    return groups


def summary(rows: list[Row]) -> str:
    return "".join(
        f"\n{group}: geometric mean {statistics.geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}, "
        f"over {len(ratios)} of {sum(row.group == group for row in rows)}"
        for group, ratios in ratios_by_group(rows).items()
    )


def write_json(path: Path, device: str, options: list[str], rows: list[Row]) -> None:
    document = {
        "device": device,
        "options": options,
        "rows": [asdict(row) | {"ratio": row.ratio()} for row in rows],
        "geometric_means": {group: statistics.geometric_mean(r) for group, r in ratios_by_group(rows).items()},
    }
    path.write_text(json.dumps(document, indent=2) + "\n")
