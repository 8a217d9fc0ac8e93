"""Reads the manual's Markdown: its headings, links, code spans and shell commands."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

FENCED = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")


@dataclass
class Command:
    line: str
    status: int  # 0, or N from a comment "exits with N"


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path.relative_to(ROOT))
        text = path.read_text(encoding="utf-8")
        self.blocks: list[tuple[str, str]] = FENCED.findall(text)  # language and content
        self.prose = FENCED.sub("", text)

    def anchors(self) -> set[str]:
        """As GitHub makes them from headings."""
        headings = re.findall(r"(?m)^#+ (.+)$", self.prose)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    def links(self) -> list[tuple[Path, str]]:
        """The file and the anchor of each link within the project."""
        targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", self.prose)
        return [((self.path.parent / file).resolve() if file else self.path, anchor)
                for file, anchor in targets]

    def code_spans(self) -> list[str]:
        return [span for _, span in re.findall(r"(`+)(.+?)\1", self.prose)]

    def commands(self) -> list[Command]:
        """A command is one line of an `sh` block, with those that a backslash joins to it."""
        script = "".join(content for language, content in self.blocks if language == "sh")
        commands = []
        for text in filter(None, re.sub(r"\\\n +", "", script).splitlines()):
            line, _, comment = text.partition(" # ")
            status = re.search(r"exits with (\d+)", comment)
            commands.append(Command(line.strip(), int(status[1]) if status else 0))
        return commands


def manual() -> list[Page]:
    paths = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
    return [Page(path) for path in sorted(paths)]
