"""Reads a shell command line for what it does, and for whether it is another one run again."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

_WORD = r"""(?:[^\s;&|'"\\]++|&(?<=[<>]&)|&(?=>)|\\.|'[^']*+'|"(?:[^"\\]++|\\.)*+"|['"\\])++"""
_TOKEN = re.compile(rf"(?s)(?P<word>{_WORD})|&&|\|\||\|&?|[;&\n]")
_HEREDOC = re.compile(r"(?ms)<<-? ?['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)")
_DISCARDS = re.compile(r"\s*(?:\d?>&\d|[\d&]?>> ?/dev/null|[\d&]?> ?/dev/null)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
# These run the command that follows them.
_RUNNERS = re.compile(
    r"(?:sudo|env|nohup|npx|bunx|uvx|xvfb-run|(?:uv|poetry|pipenv|pdm|hatch) run"
    r"|(?:bundle|pnpm) exec|\S*python[\d.]* -m) "
)
_TIMING = re.compile(r"^(?:time|timeout \d+\w?) ")
_INTERPRETERS = re.compile(r"(?:python[\d.]*|node|ruby|perl|sh|bash|zsh)")
# With these, the first word that is no option says what is run.
_HAS_COMMANDS = re.compile(
    r"(?:npm|pnpm|yarn|bun|deno|make|just|cargo|go|git|docker|kubectl|mvnw?|gradlew?|dotnet|pip3?"
    r"|uv|poetry|rake|rails|mix|ruff|alembic|terraform|apt|apt-get|brew|compose|run|manage\.py)"
)
_ONLY_LOOKS = re.compile(
    r"(?:awk|cat|cd|cut|date|df|diff|du|echo|env|file|find|grep|head|id|jq|less|ls|lsof|netstat|nl"
    r"|pgrep|printenv|printf|ps|pwd|rg|sed(?!.* -i)|sleep|sort|ss|stat|tail|test|\[|tree|true|type"
    r"|uname|uniq|wait|wc|which|whoami|command -v|curl(?!.* -(?:[oOdX]|-data|-output))"
    r"|git (?:blame|branch|diff|grep|log|ls-files|remote|rev-parse|show|status)"
    r"|(?:pip3?|npm|uv pip|cargo) (?:list|ls|show|freeze|view|tree)"
    r"|(?:docker|docker compose|kubectl) (?:ps|logs|get|describe|inspect|images)"
    r"|\S+(?: \S+)? (?:--version|--help|-V))(?: (?!.*-(?:delete|exec))[^>]*)?"
)
# These change something, or take a while, but never mend anything.
_MENDS_NOTHING = re.compile(
    r"(?:pytest|unittest|jest|vitest|mocha|rspec|tox|mypy|pyright|tsc|eslint|flake8|ruff check"
    r"|(?:npm|pnpm|yarn|bun|make|cargo|go|dotnet|mvn|gradlew?)(?: run)? (?:test|lint|check|vet)\S*"
    r"|git (?:add|commit|push|tag)|(?:python[\d.]*|node) -[ce]?)(?!.* --(?:fix|update))(?: .*)?"
)
# They change how much is printed, not what happens.
_VERBOSITY = re.compile(
    r"-[vqxs]+|-r[a-zA-Z]|--(?:verbose|quiet|silent|no-header|tb|color|maxfail)\b.*"
)
# With these a command passes by leaving things out.
_EVADES = re.compile(
    r"--(?:deselect|ignore|exclude|skip|collect-only|co$|dry-run|no-verify|exit-zero|passWithNoTests)"
    r"|-Dskip|['\"]not "
)


class Command(NamedTuple):
    """One command of a line, without what its output is piped into."""

    # As it was typed.
    text: str
    # Variables that are set for it, and programs that run it, such as `sudo` or `uv run`.
    setting: tuple[str, ...]
    # The program and its subcommand, as in "npm test".
    name: str
    options: frozenset[str]
    targets: frozenset[str]
    # The last part of the folder in which it ran: the agent's own may be from after a `cd`.
    folder: str
    # From the program's own name on.
    plain: str
    is_background: bool

    @property
    def key(self) -> str:
        """Equal for two runs of one program in one place, whatever their arguments."""
        return f"{self.folder}: {self.name}"

    @property
    def only_looks(self) -> bool:
        return bool(_ONLY_LOOKS.fullmatch(re.sub(r"\"[^\"]*\"|'[^']*'", "x", self.plain)))

    @property
    def may_mend(self) -> bool:
        return not (self.only_looks or _MENDS_NOTHING.fullmatch(self.plain))

    def evades(self, failed: Command) -> bool:
        """Whether it passes only because it skips what failed."""
        added = (self.options - failed.options) | (self.targets - failed.targets)
        return any(_EVADES.match(word) for word in added)


def commands_in(line: str, folder: str) -> list[Command]:
    """The commands of a line that do more than look, in order."""
    found = []
    for words, is_background in _split(_DISCARDS.sub("", _HEREDOC.sub(r"\2", line))):
        if words[0] == "cd":
            folder = posixpath.join(folder, _unquoted(words[-1]))
        elif not (command := _command(words, folder, is_background)).only_looks:
            found.append(command)
    return found


def _split(line: str) -> Iterator[tuple[list[str], bool]]:
    """The words of the first command of each pipe, and whether it is sent to the background."""
    words: list[str] = []
    is_piped = False
    for token in _TOKEN.finditer(line.replace("\\\n", " ") + ";"):
        if word := token["word"]:
            if not is_piped:
                words.append(word)
        elif token[0] in ("|", "|&"):
            is_piped = True
        else:
            if words and not words[0].startswith("#"):
                yield words, token[0] == "&"
            words, is_piped = [], False


def _command(words: list[str], folder: str, is_background: bool) -> Command:
    text = rest = _TIMING.sub("", " ".join(words))
    setting: list[str] = []
    while prefix := _prefix_of(rest):
        setting.append(prefix.strip())
        rest = rest.removeprefix(prefix)
    program, *arguments = [token[0] for token in _TOKEN.finditer(rest)] or [""]
    name = [program.rpartition("/")[2]]
    if name[0] != program:  # Another copy of the program, such as a virtual environment's.
        setting.append(program)
    plain = " ".join([*name, *arguments])
    arguments = list(takewhile(lambda word: not re.match(r"\d?>", word), arguments))
    options = {word for word in arguments if word.startswith("-")}
    targets = [word for word in arguments if word not in options]
    while targets and (_HAS_COMMANDS.fullmatch(name[-1]) or _INTERPRETERS.fullmatch(name[-1])):
        name.append(targets.pop(0).rpartition("/")[2])
    if len(name) > 1 and _INTERPRETERS.fullmatch(name[0]):
        setting.append(name.pop(0))
    return Command(
        text=text,
        setting=tuple(setting),
        name=" ".join(word for word in name if word != "run")[:200],
        options=frozenset(word for word in options if not _VERBOSITY.fullmatch(word)),
        targets=frozenset(targets),
        folder=posixpath.basename(posixpath.normpath(folder)),
        plain=plain,
        is_background=is_background,
    )


def _prefix_of(text: str) -> str:
    """The variable or the runner at the start of a command, if something follows it."""
    if _ASSIGNMENT.match(text) and (word := _TOKEN.match(text)) and word.end() < len(text):
        return text[: word.end() + 1]
    return runner[0] if (runner := _RUNNERS.match(text)) else ""


def _unquoted(word: str) -> str:
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word
