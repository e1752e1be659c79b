"""Measures Tandem and its peers in turns, and prints a Markdown table.

Run it on a quiet machine, with Python 3.11 or later. The first run installs the peers, over 14 GB,
into the folder peers/ of Tandem's cache. A peer that fails gets a notice below the table. The exit
status is 1 if one of Tandem's own rows, or the chart, failed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from driver import environments, machine, peers, process, programs, table, workloads
from driver.measure import measure
from driver.results import Report


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=workloads.NAMES, default=workloads.NAMES)
    add("--repeats", type=int, default=3)
    add("--plot", type=Path, metavar="FILE", help="draw a bar chart, such as a PNG")
    add("--save", type=Path, metavar="FILE", help="write all figures as JSON, trials included")
    add("--load", type=Path, metavar="FILE", help="show what --save wrote, and measure nothing")
    programs.add_option(parser)
    for name in ("ppo", "sac"):
        add(
            f"--rltools-{name}",
            type=Path,
            action="append",
            default=[],
            metavar="PROGRAM",
            help=f"a build of RLtools' Pendulum {name.upper()} benchmark; may be repeated",
        )
    add("--pufferlib-python", type=Path, metavar="PYTHON", help="one that has PufferLib already")
    args = parser.parse_args()

    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    # Found out now, and not after a quarter of an hour.
    for path in (args.plot, args.save):
        if path and (path.is_dir() or not path.parent.is_dir()):
            parser.error(f"cannot write a file at {path}")
    for path in (args.programs, args.pufferlib_python, *args.rltools_ppo, *args.rltools_sac):
        if path and not path.exists():
            parser.error(f"{path} does not exist")
    return args


def _measure(args: argparse.Namespace) -> Report:
    if args.pufferlib_python:
        peers.PUFFERLIB.install = args.pufferlib_python.absolute
    built = programs.Programs.at(args.programs)
    known = workloads.by_name(built, args.rltools_ppo, args.rltools_sac)
    chosen = [workload for name in known if name in args.only for workload in known[name]]
    if not args.programs:
        programs.build({workload.program for workload in chosen})

    report = Report(machine.describe())
    for name, option, builds in (("W4", "ppo", args.rltools_ppo), ("W5", "sac", args.rltools_sac)):
        if name in args.only and not builds:
            report.notices.append(
                f"{name} is without RLtools, which is no package: give --rltools-{option} PROGRAM"
            )
    for workload in chosen:
        report.results.append(measure(workload, args.repeats))
        report.versions = {peer.name: peer.versions for peer in peers.ALL if peer.versions}
        if args.save:  # After each, so that an interrupted run keeps what it has.
            report.save(args.save)
    return report


def _load(path: Path) -> Report:
    try:
        return Report.load(path)
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"Cannot read results from {path}: {error}")


def _plot(report: Report, picture: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        results, script = Path(folder, "results.json"), programs.ROOT / "benchmarks/plot.py"
        report.save(results)
        try:
            process.run([environments.MAIN.python(), "-B", script, results, picture.absolute()])
        except process.RunError as error:
            sys.exit(f"No chart: {error}")


def main() -> None:
    args = _arguments()
    process.exit_on_sigterm()
    report = _load(args.load) if args.load else _measure(args)
    print(table.render(report), flush=True)
    if args.plot:
        _plot(report, args.plot)
    if any(row.ours and row.failure for result in report.results for row in result.rows):
        sys.exit(1)


if __name__ == "__main__":
    main()
