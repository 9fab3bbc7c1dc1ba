"""Runs the examples in the docs, and follows their links. Its argument is the build folder.

A `txtpb` block must be a valid scenario. In a `console` block each line after "$ " is run, and must
print the lines below it, where "..." stands for any text.
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BUILD = Path(sys.argv.pop()).resolve()


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```$", re.MULTILINE | re.DOTALL)
    return [(page, text) for page in PAGES for text in pattern.findall(page.read_text("utf-8"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Examples(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "build").symlink_to(BUILD)
        (self.folder / "scenarios").symlink_to(ROOT / "scenarios")

    def shell(self, command):
        path = f"{BUILD}/bin:{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "TMPDIR": str(self.folder)}
        return subprocess.run(command, shell=True, cwd=self.folder, env=environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    def test_scenarios_are_valid(self):
        self.assertGreater(len(blocks("txtpb")), 3)
        for page, text in blocks("txtpb"):
            with self.subTest(page=page.name, text=text):
                (self.folder / "example.txtpb").write_text(text, "utf-8")
                self.assertRegex(self.shell("npurig check example.txtpb"), "^example.txtpb: ok")

    def test_commands_print_what_is_shown(self):
        self.assertGreater(len(blocks("console")), 2)
        for page, text in blocks("console"):
            for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, shown = example.split("\n", 1)
                pattern = re.escape(shown).replace(r"\.\.\.", "(?s:.*)")
                with self.subTest(page=page.name, command=command):
                    self.assertRegex(self.shell(command), rf"\A{pattern}\Z")

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))


if __name__ == "__main__":
    unittest.main()
