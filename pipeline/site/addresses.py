"""Secrets and addresses as people type them. Both are resolved only by the process that uses them."""

import os
import re
from urllib.parse import quote, unquote

from workers.errors import InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PLAINLY_HOST = re.compile(r"[\w.-]+[/?]|(?:[\w-]+\.[\w.-]+|\[[\da-f:]+\])(?::\d+)?[/?]|[\w-]+:\d+[/?][^@]*=")
_CREDENTIALS = re.compile(r"([^/?]*)(@[\w.:\[\]-]+[/?][^@]*=.*)|(.*)(@.*)")
"""They reach to the last @, unless that is in the value of a parameter."""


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
    if _PLAINLY_HOST.match(rest) or not (parts := _CREDENTIALS.fullmatch(rest)):
        return expanded(text)
    credentials, place = parts[1] or parts[3] or "", parts[2] or parts[4]
    return scheme + mark + quote(expanded(unquote(credentials)), safe=":") + expanded(place)


def may_hold_password(source: str) -> bool:
    """Whether it is more like a mistyped address than a path."""
    return bool(re.search(r"^(rtsp|http)s?[:/]|:.*@|pass(word|wd)?=|pwd?=", source, re.IGNORECASE))
