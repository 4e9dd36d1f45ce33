"""Links lead to files and headings that exist, and the README leads to every page."""

import re
import unittest

from manual import FENCE, PAGES, ROOT, read


def prose(page):
    return FENCE.sub("", read(page))


def links(page):
    """The local ones, each as a file and a heading."""
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            name, _, anchor = target.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Links(unittest.TestCase):
    def test_every_link_resolves(self):
        for page in PAGES:
            for file, anchor in links(page):
                with self.subTest(f"{page.name} -> {file.name}#{anchor}"):
                    self.assertTrue(file.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(file))

    def test_the_readme_lists_every_page(self):
        listed = {file for file, _ in links(ROOT / "README.md")}
        self.assertEqual(set(ROOT.glob("docs/**/*.md")) - listed, set())
