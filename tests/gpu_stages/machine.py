"""What a run was made on."""

import os
import platform
import re
import subprocess
from pathlib import Path

from tests.gpu_stages import ROOT


def cpu_name():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return model[1] if model else platform.machine()


def describe():
    gpu_fields = "--query-gpu=name,memory.total,driver_version"
    return {
        "commit": _output("git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"),
        "machine": {
            "cpu": cpu_name(),
            "cores": os.cpu_count(),
            "system": platform.platform(),
            "python": platform.python_version(),
        },
        "gpu": _output("nvidia-smi", gpu_fields, "--format=csv,noheader"),
    }


def _output(*command):
    """None if the program is missing or fails."""
    try:
        done = subprocess.run(
            command, cwd=ROOT, capture_output=True, text=True, timeout=30, check=True
        )
    except OSError, subprocess.SubprocessError:
        return None
    return done.stdout.strip()
