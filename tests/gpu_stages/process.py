"""Running a command into a log, for a limited time."""

import contextlib
import os
import shlex
import signal
import subprocess

from tests.gpu_stages import ROOT

# An interrupted pytest says where it was and writes its report, if it is given a moment.
SECONDS_TO_WIND_UP = 10


def run(command, environment, log, limit):
    """Gives a list of problems. Nothing that the command started outlives it."""
    with log.open("w") as output:
        print("$", shlex.join(command), file=output, flush=True)
        try:
            process = subprocess.Popen(
                command,
                cwd=ROOT,
                env=os.environ | {"PYTHONUNBUFFERED": "1"} | environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            return [f"cannot run {command[0]}: {error.strerror}"]
    try:
        status = process.wait(limit)
        return [f"exit status {status}"] if status else []
    except subprocess.TimeoutExpired:
        _signal_group(process, signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_TO_WIND_UP)
        return [f"timed out after {limit:g} s"]
    finally:
        _signal_group(process, signal.SIGKILL)
        process.wait()


def _signal_group(process, number):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, number)
