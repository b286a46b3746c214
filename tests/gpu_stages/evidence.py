"""What a stage's output shows. Each function gives its findings, and a list of problems."""

import json
import re
from xml.etree import ElementTree

_SUMMARY = re.compile(r"={9} ((ERROR|RACECHECK) SUMMARY: (\d+) .*)")
_SUMMARY_OF = {"memcheck": "ERROR", "racecheck": "RACECHECK"}


def tests(junit_report):
    try:
        cases = list(ElementTree.parse(junit_report).iter("testcase"))
    except OSError, ElementTree.ParseError:
        return {}, ["pytest left no report"]
    counts, failing = {"passed": 0, "failed": 0, "skipped": 0}, []
    for case in cases:
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            counts["failed"] += 1
            failing.append(f"{case.get('classname')}::{case.get('name')}")
        elif case.get("name"):  # An interrupted test leaves an entry with no name.
            counts["skipped" if "skipped" in tags else "passed"] += 1
    return {"tests": counts, "failing": failing}, [] if counts["passed"] else ["no test passed"]


def sanitizer(tool, log):
    """A tool that could not attach, or was cut short, may well have reported no error."""
    summaries = _SUMMARY.findall(log.read_text(errors="replace"))
    problems = [line for line, _, count in summaries if int(count)]
    if not any(kind == _SUMMARY_OF[tool] for _, kind, _ in summaries):
        problems.append(f"{tool} printed no summary")
    return {"sanitizer": [line for line, _, _ in summaries]}, problems


def figures(path):
    if not path.exists():
        return {}, ["the benchmark left no figures"]
    found = json.loads(path.read_text())
    cases = [case for job in found["jobs"].values() for case in job["cases"].values()]
    used_gpu = any(case["seconds"].get("cuda") for case in cases)
    return {"figures": found}, [] if used_gpu else ["nothing was timed on a GPU"]
