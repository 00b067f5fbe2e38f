"""The error for anything that the user can put right."""


class InputError(ValueError):
    """Bad input or a bad setting. The message is one line: the cause, then the remedy."""
