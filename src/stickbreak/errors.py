"""What the user is told when something is wrong."""


class InputError(ValueError):
    """Bad input or usage. The message is one plain sentence, with the cause and the cure."""


class StickbreakWarning(UserWarning):
    """The result stands, but the user should know something about it."""
