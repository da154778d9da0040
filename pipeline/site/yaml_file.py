"""Reads YAML as people type it. Every value stays text, so a camera may be called `no` or `007`.

No message quotes a value, as one may hold a camera's password.
"""

import re
from pathlib import Path
from typing import NoReturn

import yaml
from yaml import MappingNode, Node, ScalarNode

from workers.errors import InputError

MAX_BYTES, MAX_DEPTH = 2_000_000, 20
TOO_DEEP = f"it is nested too deeply, past {MAX_DEPTH} levels."
NEEDS_QUOTES = "a value begins with * or !. Put it in single quotes."
MERGE_KEY = "<<"
WINDOWS_PATH = "a backslash in double quotes is an escape. Put a Windows path in single quotes, or in none."
_CURLY_QUOTED = re.compile("[\u2018\u201a\u201c\u201e].*[\u2018\u2019\u201c\u201d]")
_NO_BREAK_SPACE = re.compile(rb"^(?: *|[^#\n]*:)\xc2\xa0", re.MULTILINE)
_ESCAPED = re.compile("[\0-\x1f\x85\u2028\u2029]")

Plain = str | list["Plain"] | dict[str, "Plain"]


def read_yaml(path: Path) -> Plain:
    with path.open("rb") as file:
        return parse_yaml(file.read(MAX_BYTES + 1), str(path))


def parse_yaml(content: bytes, name: str) -> Plain:
    """`name` is what messages call the file."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is larger than a YAML file may be ({MAX_BYTES:,} bytes).")
    if found := _NO_BREAK_SPACE.search(content):
        line = content.count(b"\n", 0, found.start()) + 1
        raise InputError(f"{name}, line {line}: it has no-break spaces, as pasted text often does. Type plain ones.")
    try:
        _check_events(name, content)
        root = yaml.compose(content, yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{name}, line {line}: {_explained(error)}") from None
    except yaml.YAMLError:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    return _Unfolder(name).plain(root, 0) if root else {}


def _check_events(name: str, content: bytes) -> None:
    """Composing would drop a tag's text, and some versions of libyaml would nest until their stack overflows."""
    depth = 0
    for event in yaml.parse(content, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise InputError(f"{name}: {TOO_DEEP}")
        if getattr(event, "tag", None):
            raise InputError(f"{name}, line {event.start_mark.line + 1}: {NEEDS_QUOTES}")


def _explained(error: yaml.MarkedYAMLError) -> str:
    problem = str(error.problem)
    if "escape" in problem or "hexdecimal" in problem:
        return WINDOWS_PATH
    if "depth" in problem:
        return TOO_DEEP
    if "alias" in problem or "tag" in problem:
        return NEEDS_QUOTES
    if "duplicate anchor" in str(error.context):
        return "that anchor is there already. Give it another name after the &."
    if "cannot start" in problem:
        return "a tab, @, % or ` can't stand there. Indent with spaces, and put such a value in single quotes."
    return f"{problem}. Check its YAML and its indentation."


class _Unfolder:
    """Writes out aliases and merges. A few lines of them can stand for gigabytes, so it counts as it goes."""

    def __init__(self, name: str) -> None:
        self._name, self._bytes_left = name, MAX_BYTES

    def plain(self, node: Node, depth: int) -> Plain:
        self._bytes_left -= 1 + (len(node.value) if isinstance(node.value, str) else 0)
        if self._bytes_left < 0 or depth > MAX_DEPTH:
            self._refuse(node, f"its aliases stand for more than {MAX_BYTES:,} bytes or {MAX_DEPTH} levels.")
        if isinstance(node, ScalarNode):
            return self._text(node)
        if isinstance(node, MappingNode):
            return self._mapping(node, depth)
        return [self.plain(each, depth + 1) for each in node.value]

    def _mapping(self, node: MappingNode, depth: int) -> dict[str, Plain]:
        entries: dict[str, Plain] = {}
        for key, value in node.value:
            name = self.plain(key, depth + 1)
            if not isinstance(name, str):
                self._refuse(key, "a name begins with [ or {. Put it in single quotes.")
            if name in entries:
                self._refuse(key, "that name is there already. Remove one, or check the indentation.")
            entries[name] = self.plain(value, depth + 1)
        merged = entries.pop(MERGE_KEY, [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                self._refuse(node, f"`{MERGE_KEY}` must be followed by an alias of some settings.")
            entries = defaults | entries
        return entries

    def _text(self, node: ScalarNode) -> str:
        text = str(node.value)
        if node.style == '"' and _ESCAPED.search(text):
            self._refuse(node, WINDOWS_PATH)
        if not node.style and _CURLY_QUOTED.fullmatch(text):
            self._refuse(node, "YAML doesn't know curly quotes. Type straight ones, or none.")
        return text.strip()

    def _refuse(self, node: Node, problem: str) -> NoReturn:
        raise InputError(f"{self._name}, line {node.start_mark.line + 1}: {problem}")
