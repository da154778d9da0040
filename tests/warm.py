"""Importing this loads the matcher's compiled loops."""

from tests.traffic import corridor
from workers.matcher import Matcher

Matcher().consume(corridor())
