"""Writes completions for bash, zsh and fish."""

import re
from shlex import quote

from help_text import Command, Flag

NOTE = "# Generated from 'corecast --help'."

BASH = """
_corecast() {
    local current=$2 previous=$3 command=corecast index flags words
    COMPREPLY=()
    # The shell splits --flag=value into three words.
    if [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    for ((index = 1; index < COMP_CWORD; index++)); do
        case "$command ${COMP_WORDS[index]}" in
        *' --') return ;;
        @COMMANDS@) command+=" ${COMP_WORDS[index]}" ;;
        esac
    done
    case $command in
@CASES@
    esac
    if [[ $current == -* ]]; then
        words=$flags
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} != "${command##* }" && $COMP_CWORD != 1 ]]; then
        words=
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

# Offers only these words, and no files.
_corecast_choose() {
    compopt +o default 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$current")
}

complete -o default -F _corecast corecast
"""


def brief(meaning: str) -> str:
    return re.split(r"; |\. ", meaning)[0]


def topics(root: Command) -> str:
    return " ".join(child.words[-1] for child in root.children)


def bash_case(command: Command) -> str:
    names = " ".join(name for flag in command.flags for name in flag.names)
    lines = [f"{quote(' '.join(command.words))})",
             f"    flags={quote(names)} words={quote(' '.join(command.next_words))}",
             "    case $previous in"]
    for flag in (flag for flag in command.flags if flag.values):
        if flag.takes_folder:
            action = "compopt +o default -o dirnames 2>/dev/null; "
        elif flag.takes_file:
            action = ""
        else:
            action = f"_corecast_choose {quote(' '.join(flag.choices))}; "
        lines.append(f"    {' | '.join(flag.names)}) {action}return ;;")
    return "\n".join(f"    {line}" for line in [*lines, "    esac ;;"])


def bash(root: Command) -> str:
    paths = [" ".join(command.words) for command in root.walk()[1:]] + ["corecast help"]
    cases = [bash_case(command) for command in root.walk()]
    cases.append(f"    'corecast help') words={quote(topics(root))} ;;")
    return NOTE + BASH.replace("@COMMANDS@", " | ".join(map(quote, paths))).replace(
        "@CASES@", "\n".join(cases))


def zsh_flag(flag: Flag, name: str) -> str:
    meaning = re.sub(r"([\[\]:\\])", r"\\\1", brief(flag.meaning))
    if not flag.values:
        return f"{name}[{meaning}]"
    action = ("_files -/" if flag.takes_folder else "_files" if flag.takes_file else
              f"({' '.join(flag.choices)})" if flag.choices else " ")
    label = "|".join(flag.values).replace(":", r"\:")
    return f"*{name}{'=' if name.startswith('--') else '+'}[{meaning}]:{label}:{action}"


def zsh_function(command: Command) -> str:
    name = "_" + "_".join(command.words)
    specifications = [zsh_flag(flag, name) for flag in command.flags for name in flag.names]
    if command.next_words:
        specifications += ["1: :->word", "*:: :->rest"] if command.children else ["1: :->word"]
    else:
        specifications.append("*:file:_files")
    words = " ".join(quote(f"{word}:{meaning}") for word, meaning in command.next_words.items())
    lines = [f"{name}() {{", "    local curcontext=$curcontext state state_descr line",
             "    local -A opt_args",
             " \\\n        ".join(["    _arguments -C -S", *map(quote, specifications)]) +
             " && return"]
    if command.next_words:
        lines += [f"    local -a next=({words})", "    case $state in",
                  "    word) _describe command next ;;",
                  f"    rest) (( $+functions[{name}_$words[1]] )) && {name}_$words[1] ;;",
                  "    esac"]
    return "\n".join([*lines, "}"])


def zsh(root: Command) -> str:
    functions = [zsh_function(command) for command in root.walk()]
    functions.append(f"_corecast_help() {{\n    _arguments '1:command:({topics(root)})'\n}}")
    return "\n\n".join([f"#compdef corecast\n{NOTE}", *functions, '_corecast "$@"\n'])


FISH = """
# Whether the line starts with these words, and with --only, whether it has no others.
function __corecast_at
    argparse only -- $argv
    set -l words (commandline -opc)
    set -l count (count $argv)
    set words[1] corecast
    not contains -- -- $words
    and test "$words[1..$count]" = "$argv"
    and begin
        not set -q _flag_only; or test (count $words) -eq $count
    end
end
"""


def fish_quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def fish_flag(flag: Flag) -> str:
    words = [f"-l {name[2:]}" if name.startswith("--") else f"-s {name[1]}" for name in flag.names]
    if flag.takes_folder:
        words.append("-x -a '(__fish_complete_directories)'")
    elif flag.takes_file:
        words.append("-r -F")
    elif flag.values:
        words.append(f"-x -a '{' '.join(flag.choices)}'")
    return " ".join([*words, "-d", fish_quote(brief(flag.meaning))])


def fish(root: Command) -> str:
    lines = [NOTE + FISH,
             f"complete -c corecast -n '__corecast_at --only corecast help' -f -a '{topics(root)}'"]
    for command in root.walk():
        path = " ".join(command.words)
        only = f"complete -c corecast -n '__corecast_at --only {path}'"
        start = only if command.children else f"complete -c corecast -n '__corecast_at {path}'"
        lines += [f"{only} -f -a {word} -d {fish_quote(meaning)}"
                  for word, meaning in command.next_words.items()]
        lines += [f"{start} {fish_flag(flag)}" for flag in command.flags]
    return "\n".join(lines) + "\n"
