"""The one kind of error that is the input's fault and not the program's."""


class InputError(Exception):
    """Its message names the cause and the remedy, and is shown without a traceback."""
