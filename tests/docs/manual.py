"""The pages, their examples and the schema."""

import json
import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
SCHEMA = json.loads((ROOT / "schema/stile.schema.json").read_text(encoding="utf-8"))
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def completed(text: str) -> str:
    """An excerpt as a whole file."""
    for name, value in ("listen", "127.0.0.1:8080"), ("upstream", "http://127.0.0.1:3000"):
        if not re.search(f"^{name}:", text, re.MULTILINE):
            text += f"\n{name}: {value}\n"
    return text


def examples() -> dict[str, str]:
    """Every file in conf/ and every YAML block of the pages, by where it stands."""
    found = {str(path.relative_to(ROOT)): read(path) for path in sorted(ROOT.glob("conf/**/*.yaml"))}
    for page in PAGES:
        text = read(page)
        for block in FENCE.finditer(text):
            if block[1] == "yaml":
                line = text.count("\n", 0, block.start()) + 1
                found[f"{page.relative_to(ROOT)}:{line}"] = completed(textwrap.dedent(block[2]))
    return found
