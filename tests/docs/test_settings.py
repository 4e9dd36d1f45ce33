"""The reference and the schema have exactly the loader's settings."""

import os
import re
import subprocess
import unittest

from manual import ROOT, SCHEMA, examples, read


def loader_settings():
    # The loader looks into a mapping only if the file has it, so each needs an example. A rule of no kind makes it
    # look for the settings of every kind.
    texts = [*examples().values(), "rules: {a: {}}"]
    output = subprocess.check_output([os.environ["STILE_VOCABULARY"], *texts], text=True)
    return sorted({tuple(line.split()) for line in output.splitlines()})


class Settings(unittest.TestCase):
    maxDiff = None

    def test_the_reference_has_one_entry_for_each(self):
        entries = []
        for page in ROOT.glob("docs/reference/*.md"):
            for mapping, table in re.findall(r"<!-- settings: (\w+) -->\n((?:\|.*\n)+)", read(page)):
                self.assertTrue(table.startswith("| Setting | Takes | Default | Meaning |\n"), table)
                entries += [(mapping, name) for name in re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)]
        self.assertEqual(sorted(entries), loader_settings())

    def test_the_schema_describes_each(self):
        entries = []
        for mapping, shape in {"top": SCHEMA, **SCHEMA["definitions"]}.items():
            for name, setting in shape.get("properties", {}).items():
                self.assertTrue(setting.get("description"), name)
                self.assertIs(shape["additionalProperties"], False, mapping)
                entries.append((mapping, name))
        self.assertEqual(sorted(entries), loader_settings())
