"""Secrets and addresses as people type them. Both are resolved only by the process that uses them."""

import os
import re
from urllib.parse import quote, unquote

from workers.errors import InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_BEGINS_WITH_HOST = re.compile(r"(?:[\w.-]+|(?:[\w-]+\.[\w.-]+|\[[\da-f:]+\])(?::\d+)?)[/?]")
_AT_IN_PARAMETER = re.compile(r"(?:(?P<credentials>[^/?]*)@[\w.:\[\]-]+|[\w-]+:\d+)[/?][^@]*=.*")
_ENDS_WITH_HOST_AND_PATH = re.compile(r"@[\w.:\[\]-]+/[^@]*$")


def expanded(text: str) -> str:
    """With each ${NAME} replaced by that environment variable."""
    if missing := [name for name in _VARIABLE.findall(text) if name not in os.environ]:
        raise InputError(f"The environment variable {missing[0]} is not set. Set it, as the site file uses it.")
    return _VARIABLE.sub(lambda found: os.environ[found[1]], text)


def is_stream(source: str) -> bool:
    return "://" in source or "://" in expanded(source)


def address(text: str) -> str:
    """A URL that a library will read rightly, whether its password was typed raw, percent-encoded or as a variable."""
    if "://" not in text:
        text = expanded(text)
    scheme, mark, rest = text.partition("://")
    if not (credentials := _credentials(rest)):
        return expanded(text)
    return scheme + mark + quote(expanded(unquote(credentials)), safe=":") + expanded(rest.removeprefix(credentials))


def _credentials(rest: str) -> str:
    """They reach to the last @, unless that is in a path or in the value of a parameter."""
    if _BEGINS_WITH_HOST.match(rest):
        return ""
    if (found := _AT_IN_PARAMETER.fullmatch(rest)) and not _ENDS_WITH_HOST_AND_PATH.search(rest):
        return found["credentials"] or ""
    return rest.rpartition("@")[0]


def may_hold_password(source: str) -> bool:
    """Whether it is more like a mistyped address than a path."""
    return bool(re.search(r"^(rtsp|http)s?[:/]|:.*@|pass(word|wd)?=|pwd?=", source, re.IGNORECASE))
