"""Writes a command's help as a man page."""

import re

from help_text import Block, Command

EXIT_STATUS = ("0 is success, 1 a failed run or bad input, 2 a wrong call, "
               "and 3 a gate that tripped.")


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace('"', r"\(dq")
    text = text.replace("'", r"\(aq").replace("`", r"\(ga").replace("~", r"\(ti")
    return r"\&" + text if text.startswith(".") else text


def embolden(term: str) -> str:
    """Flags and commands are bold, and what stands for a value is in italics."""
    def style(word: re.Match[str]) -> str:
        return rf"\f{'I' if word[0][0].isupper() else 'B'}{word[0]}\fR"

    return re.sub(r"(?<![\w\\(.])(?:\\-|\w)+", style, escape(term))


def block_lines(block: Block) -> list[str]:
    lines = [escape(line) for line in block.lines]
    if block.kind == "heading":
        title = lines[0].removesuffix(":")
        return [f".SH {title.upper()}" if title in ("Example", "Commands") else f".SS {title}"]
    if block.kind == "prose":
        return [".PP", *lines]
    if block.kind == "literal":
        return [".PP", ".EX", *lines, ".EE"]
    return [line for entry in block.entries
            for line in (".TP", embolden(entry.term), escape(entry.meaning)) if line]


def usage_line(usage: str) -> str:
    call, _, meaning = usage.partition("  ")
    return f"{embolden(call)} {escape(meaning.strip())}".strip()


def page_name(command: Command) -> str:
    return "-".join(command.words)


def man_page(command: Command, version: str, date: str) -> str:
    name = page_name(command)
    lines = [f'.TH {name.upper()} 1 {date} "{version}" "corecast manual"', ".nh", ".ad l",
             ".SH NAME", rf"{escape(name)} \- {escape(command.summary)}", ".SH SYNOPSIS",
             "\n.br\n".join(map(usage_line, command.usages)),
             ".SH DESCRIPTION"]
    for block in command.blocks:
        added = block_lines(block)
        follows_heading = lines[-1].startswith((".SH", ".SS"))
        lines += added[1:] if follows_heading and added[0] == ".PP" else added
    others = [page_name(child) for child in command.children]
    if len(command.words) > 1:
        others.insert(0, "-".join(command.words[:-1]))
    lines += [".SH EXIT STATUS", EXIT_STATUS, ".SH SEE ALSO",
              ",\n".join(f".BR {escape(other)} (1)" for other in others)]
    return "\n".join(lines) + "\n"
