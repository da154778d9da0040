"""Secrets and addresses as people type them. Both are resolved only by the process that uses them."""

import os
import re
from urllib.parse import quote, unquote

from workers.errors import InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_WITH_CREDENTIALS = re.compile(r"(?P<scheme>[\w+]+://)(?![\w.-]+[/?]|[\w-]+\.[\w.-]+:\d+[/?])(?P<user>.*)(?P<rest>@.*)")
"""They reach to the last @, unless what follows the scheme is plainly a host."""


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
    if not (parts := _WITH_CREDENTIALS.fullmatch(text)):
        return expanded(text)
    return parts["scheme"] + quote(expanded(unquote(parts["user"])), safe=":") + expanded(parts["rest"])
