"""The two ways in which the service says no."""


class SqlError(Exception):
    """A statement failed. The caller learns of it only by describing the statement."""


class ApiError(Exception):
    """The call itself was refused, with one of the Data API's error codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
