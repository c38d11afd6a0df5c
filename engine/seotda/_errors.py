"""What the engine raises."""


class SeotdaError(ValueError):
    """Something that the rules do not allow.

    ``move`` is the number of the event at fault, or None where no event is.
    """

    def __init__(self, reason: str, move: int | None = None) -> None:
        super().__init__(reason, move)
        self.reason = reason
        self.move = move

    def __str__(self) -> str:
        return self.reason if self.move is None else f"move {self.move}: {self.reason}"


class NotationError(SeotdaError):
    """Text that is not a card or an event."""


class IllegalMoveError(SeotdaError):
    """A well-formed event that may not happen now, or an event that is missing."""
