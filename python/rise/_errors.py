"""The exceptions. `str()` of each is the diagnostic as the `rise` command prints it."""

import os


class Error(Exception):
    """Any failure of RISE. Where it has no place in a source, `file`, `line` and `column` are None."""

    def __init__(
        self,
        diagnostic: str,
        message: str | None = None,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(diagnostic)
        self.message = diagnostic if message is None else message
        self.file = file
        self.line = line
        self.column = column


class ProgramError(Error, ValueError):
    """The program, the strategy, an option or an input is at fault."""


class LimitError(Error):
    """A valid job is past a limit of the compiler or the device."""


class DeviceError(Error):
    """The device or its driver is missing, or has failed."""


class CompilerError(Error):
    """A fault of the compiler."""


def from_native(kind: int, diagnostic: bytes, message: bytes, file: bytes, line: int, column: int) -> Error:
    return (ProgramError, LimitError, DeviceError, CompilerError)[kind](
        diagnostic.decode(errors="replace"),
        message.decode(errors="replace"),
        os.fsdecode(file) or None,
        line or None,
        column or None,
    )
