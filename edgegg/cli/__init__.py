"""The command line. A command is the `command` of the module that has its name."""

import atexit
import errno
import gc
import signal
import warnings
from importlib import import_module
from typing import Any

import click

from edgegg import __version__
from edgegg.cli.common import print_note
from edgegg.errors import DeviceWarning, EdgeggError

COMMANDS = (
    *("demo", "train", "predict", "export", "verify"),
    *("build", "flash", "report", "info", "graph"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{name}").command
        command.short_help = command.get_short_help_str(limit=200)  # wrapped, not cut short
        return command

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        # Imports make many objects that live to the end. Not searching them for garbage,
        # on the way or at exit, saves a fifth of a short command.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        return self.main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        # A plain kill unwinds as Ctrl-C does, so that it leaves no staging folder behind.
        earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except EdgeggError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("out of memory: use fewer rows or columns") from None
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly, as `| head` expects
                raise
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(128 + signal.SIGINT)
        finally:
            signal.signal(signal.SIGTERM, earlier)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    if isinstance(message, DeviceWarning):
        print_note(str(message))
    else:
        click.echo(f"Warning: {message}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="edgegg", message="%(prog)s %(version)s")
def main() -> None:
    """Turn a table of labelled sensor readings into a classifier of a few kilobytes, which
    answers alike in Python, in onnxruntime, on a microcontroller and on an FPGA.

    \b
    Examples:
      edgegg demo
      edgegg train log.csv --label state --budget 8kB -o model.edgegg
      edgegg export model.edgegg --to c -o out
      edgegg verify model.edgegg log.csv
    """
