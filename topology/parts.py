"""The parts of the matcher that can be left out, to measure what each is worth."""

from enum import StrEnum


class Part(StrEnum):
    PGST = "pgst"
    CHAIN = "chain"
    PATH_LSTM = "path-lstm"
