"""Refuses a parameter that a route doesn't have. A misspelt filter would otherwise give a wrong answer."""

from fastapi import Request
from fastapi.dependencies.models import Dependant

from workers.errors import InputError


async def refuse_unknown_parameters(request: Request) -> None:
    known = _query_names(request.scope["route"].dependant)
    if unknown := request.query_params.keys() - known:
        raise InputError(
            f"There is no parameter {min(unknown)!r} here. It takes: {', '.join(sorted(known)) or 'none'}."
        )


def _query_names(dependant: Dependant) -> set[str]:
    return {each.alias for each in dependant.query_params}.union(*map(_query_names, dependant.dependencies))
