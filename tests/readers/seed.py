"""Writes the first inputs of each reader to FOLDER/READER, from the project's own programs and pages."""

import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
programs = [path.read_text() for path in ROOT.glob("tests/programs/**/*.rise")]
programs += [
    block for page in ROOT.glob("docs/*.md") for block in re.findall(r"```rise\n(.*?)```", page.read_text(), re.DOTALL)
]


def code_in(page):
    return " ".join(re.findall(r"`([^`\n]+)`", page.read_text()))


def comments(mark):
    return {found for text in programs for found in re.findall(rf"// {mark} (.*)", text)}


def declarations():
    """Whole files are slow to check, so each entry also stands alone."""
    for text in programs:
        bare = re.sub(r"//.*\n", "", text)
        yield bare
        for part in re.split(r"\n(?=def |rule |strategy |sketch )", bare):
            yield re.sub(r"^def \w+", "def main", part.strip())


def npy(version, code, order, shape, count):
    header = f"{{'descr': '{code}', 'fortran_order': {order}, 'shape': {shape}, }}\n"
    return chr(version) + "\0" + chr(len(header)).ljust(2 if version == 1 else 4, "\0") + header + "\1" * count


def tuning():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    key = {"entry": "main", "strategy": "auto", "target": "c", "optimize_for": "cpu", "floats": "default", "sizes": {}}
    entry = {"for": {**key, "device": processor and processor[1]}, "program": "0", "values": {"stencil.rows": 8}}
    return json.dumps({"format": "rise tuning", "version": 1, "entries": [entry]})


SEEDS = {
    "source": [text for text in declarations() if len(text) < 1000],
    "strategy": comments("strategy:"),
    "literal": [chr(kind) + text for kind in (0, 3, 9, 11) for text in ("true", "-0x7f", "[[1.5e3, inf], [nan, 2]]")],
    "npy": [npy(1, "<f4", False, (2, 3), 24), npy(2, ">i2", True, (2, 1, 3), 12), npy(3, "|b1", True, (), 1)],
    "tuning": [tuning()],
}

for reader, texts in SEEDS.items():
    folder = Path(sys.argv[1], reader)
    folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(sorted(texts)):
        (folder / f"seed-{number}").write_text(text)

# Bytes changed at random seldom spell a name, or a number at the edge of its type.
words = {word for page in ("language", "rules") for word in re.findall(r"\w+", code_in(ROOT / f"docs/{page}.md"))}
edges = {str(2**bits + step) for bits in (0, 8, 31, 32, 63, 64) for step in (-1, 0)}
Path(sys.argv[1], "words").write_text("".join(f'"{word}"\n' for word in sorted(words | edges) if word.isascii()))
