"""Prints "N passed, N failed" for the test cases of a run of `bazel test`.

Takes the file that --build_event_json_file wrote. A test program that did not build, crashed or
timed out counts as one failure, and skipped cases have a line of their own before that.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def _outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    skipped = case.find("skipped") is not None or case.get("status") == "notrun"
    return "skipped" if skipped else "passed"


def _cases(result: dict[str, Any]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            report = ElementTree.parse(unquote(urlparse(output["uri"]).path))
            counts.update(_outcome(case) for case in report.iter("testcase"))
    return counts


def count(events: list[dict[str, Any]]) -> Counter[str]:
    programs: dict[str, Counter[str]] = {}
    succeeded = set()
    for event in events:
        if "testSize" in event.get("configured", {}):
            programs.setdefault(event["id"]["targetConfigured"]["label"], Counter())
        elif "testResult" in event:
            label = event["id"]["testResult"]["label"]
            programs.setdefault(label, Counter()).update(_cases(event["testResult"]))
        elif event.get("testSummary", {}).get("overallStatus") == "PASSED":
            succeeded.add(event["id"]["testSummary"]["label"])
    total: Counter[str] = Counter()
    for label, counts in programs.items():
        if label not in succeeded:
            counts["failed"] = max(counts["failed"], 1)
        total += counts
    return total


if __name__ == "__main__":
    totals = count([json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()])
    if totals["skipped"] > 0:
        print(f"{totals['skipped']} skipped, as for lack of a GPU; their test.log says why")
    print(f"{totals['passed']} passed, {totals['failed']} failed")
    sys.exit(0 if totals["passed"] > 0 and totals["failed"] == 0 else 1)
