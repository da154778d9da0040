"""Errors that are the input's or the machine's fault, and not the program's."""


class InputError(Exception):
    """Its message names the cause and the remedy, and is shown without a traceback."""


class UnavailableError(InputError):
    """A device or a decoder can't do what was asked. Where the choice is ours, the next best takes over."""
