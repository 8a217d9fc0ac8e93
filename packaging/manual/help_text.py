"""Reads the commands and their flags out of what `corecast --help` prints."""

import re
import subprocess
from dataclasses import dataclass, field

# "-o, --output FILE" or "--from TIME, --to TIME". A value follows its flag after one space.
FLAG = re.compile(r"(?:-(\w), )?(--[\w-]*|-\w)(?: (?!-)(\S*[^\s,]))?")
FLAGS = re.compile(rf"{FLAG.pattern}(?:,? {FLAG.pattern})*")


@dataclass
class Entry:
    """A row of a list of flags or commands."""

    term: str
    meaning: str


@dataclass
class Block:
    """A heading, prose, a list, or lines to be shown as they are."""

    kind: str
    lines: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)


@dataclass
class Flag:
    names: list[str]  # with their dashes
    values: list[str]  # as the help writes them, such as FILE or "linux|windows"
    meaning: str

    @property
    def choices(self) -> list[str]:
        words = [word for value in self.values for word in value.split("|")]
        return [word for word in words if re.fullmatch("[a-z]+", word)]

    @property
    def takes_file(self) -> bool:
        return any(re.search("FILE|PROFILE|SPANS|PATH", value) for value in self.values)

    @property
    def takes_folder(self) -> bool:
        return any(value in ("DIR", "FOLDER") for value in self.values)


@dataclass
class Command:
    words: list[str]  # "corecast", "runtime", "plan"
    summary: str
    usages: list[str]
    blocks: list[Block]
    flags: list[Flag]
    children: list["Command"] = field(default_factory=list)  # each with a help of its own
    actions: list[str] = field(default_factory=list)  # next words that share this help

    @property
    def next_words(self) -> dict[str, str]:
        children = {child.words[-1]: child.summary for child in self.children}
        return children | dict.fromkeys(self.actions, "")

    def walk(self) -> list["Command"]:
        return [self, *(command for child in self.children for command in child.walk())]


def read_entry(line: str, lists_commands: bool) -> Entry | None:
    term = re.match(r"\w+", line[2:]) if lists_commands else FLAGS.match(line[2:])
    return Entry(term[0], line[2 + term.end():].strip()) if term else None


def read_blocks(paragraph: str) -> list[Block]:
    lines = paragraph.splitlines()
    blocks: list[Block] = []

    def last(kind: str) -> Block:
        if not blocks or blocks[-1].kind != kind:
            blocks.append(Block(kind))
        return blocks[-1]

    for number, line in enumerate(lines):
        if not line.startswith(" "):
            last("heading" if number == 0 and line.endswith(":") else "prose").lines.append(line)
        elif entry := read_entry(line, lists_commands=lines[0] == "Commands:"):
            last("list").entries.append(entry)
        elif blocks and blocks[-1].kind == "list":
            entry = blocks[-1].entries[-1]
            entry.meaning = f"{entry.meaning} {line.strip()}".strip()
        else:
            last("literal").lines.append(line[2:])
    return blocks


def read_flags(blocks: list[Block]) -> list[Flag]:
    flags: dict[str, Flag] = {}
    for entry in (entry for block in blocks for entry in block.entries):
        for letter, name, value in FLAG.findall(entry.term):
            if name in flags:  # a row for each choice, whose meaning isn't the flag's
                flags[name].meaning = ", ".join([*flags[name].values, value])
            elif name != "--":
                flags[name] = Flag([f"-{letter}", name] if letter else [name], [], entry.meaning)
            if value and name in flags:
                flags[name].values.append(value)
    return [*flags.values(), Flag(["-h", "--help"], [], "show the help")]


def ask(program: list[str], *words: str) -> str:
    return subprocess.run([*program, *words], check=True, capture_output=True, text=True).stdout


def read_command(program: list[str], words: list[str], summary: str = "") -> Command:
    text = ask(program, *words, "--help")
    lead, usage, *rest = text.strip().split("\n\n")
    usages = [line.strip() for line in usage.removeprefix("Usage:").splitlines()]
    blocks = [block for paragraph in [lead, *rest] for block in read_blocks(paragraph)]
    summary = summary or re.split(r"[.:](?: |$)", " ".join(lead.split()))[0]
    command = Command(["corecast", *words], summary, usages, blocks, read_flags(blocks))

    start = " ".join(command.words)
    for word, meaning in re.findall(rf"{start} ([a-z]+)(?:.*  +(.+))?", usage):
        if ask(program, *words, word, "--help") == text:
            command.actions.append(word)
        else:
            command.children.append(read_command(program, [*words, word], meaning))
    return command


def read_program(program: list[str]) -> Command:
    """`program` is the binary, after its emulator if it needs one."""
    root = read_command(program, [])
    root.summary = root.summary.removeprefix("corecast ")
    root.flags.append(Flag(["--version"], [], "print the version"))
    for entry in (entry for block in root.blocks for entry in block.entries):
        if entry.term == "help":
            root.actions.append(entry.term)
        else:
            root.children.append(read_command(program, [entry.term], entry.meaning))
    return root
