"""The library's errors. Each is a `ValueError`, and says in its attributes what was wrong."""


class OptionError(ValueError):
    """A parameter is out of range, or does not suit the data or the other parameters.

    `option` is its name, if the error is about just one.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class DataError(ValueError):
    """The rows cannot be used. `row` counts from 0 and `column` is a name; either may be None."""

    def __init__(self, message: str, row: int | None = None, column: str | None = None) -> None:
        super().__init__(message)
        self.row = row
        self.column = column


class DivergenceError(ValueError):
    """The loss blew up at the learning rate `lr`."""

    def __init__(self, message: str, lr: float | None = None) -> None:
        super().__init__(message)
        self.lr = lr
