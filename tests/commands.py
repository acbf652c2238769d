"""Running the command line as a user does, in this process or in one of its own."""

import subprocess
import sys

from click.testing import CliRunner

from edgegg.cli import main


def run(*arguments):
    """A command that has to succeed."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def refused(*arguments):
    """The one line with which a command fails."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    errors = [line for line in result.stderr.splitlines() if not line.startswith("Note: ")]
    assert (result.exit_code, result.stdout, len(errors)) == (1, "", 1), result.output
    return errors[0]


def spawn(*arguments, before="", **options):
    """Start a command in its own process, after the Python statements `before`."""
    program = f"{before}\nfrom edgegg.cli import main\nmain()"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(
        [sys.executable, "-c", program, *map(str, arguments)], **pipes | options
    )
