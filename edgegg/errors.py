"""Errors that a user can act on. The command line prints each as one line."""


class EdgeggError(Exception):
    """The base of every error that names its cause and needs no traceback."""


class InputError(EdgeggError, ValueError):
    """Data, an option or a model file that can't be used."""


class ToolError(EdgeggError, RuntimeError):
    """A compiler, simulator, loader or board that failed."""


class ToolMissingError(ToolError):
    """A program or package that is not installed; the message says how to get it."""


class DeviceError(EdgeggError, RuntimeError):
    """A GPU that was asked for by name and could not do the job."""


class DeviceWarning(UserWarning):
    """Why `device="auto"` left a GPU for the CPU. The command line prints it as a note."""
