"""Builds and packs the GPU bundle, against the libtorch in TANDEM_LIBTORCH.

It takes every test and benchmark that is tagged "gpu", and the programs that those run.
"""

import json
import lzma
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import shared_libraries
from archive import Contents, licences_of, relocated, run, write_tar, written
from compile_commands import ROOT, bazel, gcc

_MAX_BYTES = 40_000_000
_TAGGED = r'attr(tags, "\bgpu\b", //benchmarks/... + //tests/...)'


def _path(label: str) -> str:
    return label[2:].replace(":", "/")


def _files(query: str) -> list[str]:
    return [_path(label) for label in bazel("query", query).split()]


def _programs() -> list[str]:
    # A plain query of deps() would download Bazel's tools for coverage.
    reached = f"deps(set(//cli:tandem {' '.join(bazel('query', _TAGGED).split())}))"
    listing = bazel("cquery", "--noimplicit_deps", f'kind("cc_(binary|test)", {reached})')
    return sorted({line.split()[0] for line in listing.splitlines()})


def _cases(test: Path, scratch: Path) -> list[str]:
    listing = scratch / "cases.json"
    run(test, "--gtest_list_tests", f"--gtest_output=json:{listing}")
    suites = json.loads(listing.read_text())["testsuites"]
    return [f"{suite['name']}.{case['name']}" for suite in suites for case in suite["testsuite"]]


def _stripped(file: Path, name: str, strip: Path, scratch: Path) -> Path:
    copy = Path(shutil.copyfile(file, scratch / name))
    run(strip, "--strip-unneeded", copy)
    return copy


def _pack(torch: Path, out: Path, scratch: Path) -> None:
    labels = _programs()
    print("building", *labels, file=sys.stderr)
    bazel("build", *labels)
    built = {name: ROOT / "bazel-bin" / name for name in map(_path, labels)}
    # All others are the wheel's, or what it expects of the system.
    environments = Path(sys.prefix).resolve().parent
    libraries = {
        name: file
        for program in built.values()
        for name, file in shared_libraries.needed_by(program).items()
        if file.resolve().is_relative_to(environments)
    }
    strip = Path(gcc().removesuffix("gcc") + "strip")
    robots = sorted(Path(bazel("info", "output_base").strip()).glob("*/tandem_mujoco/models/*.xml"))
    description = {
        "torch": runpy.run_path(str(torch / "version.py"))["__version__"],
        "tests": {
            name: _cases(built[name], scratch) for name in _files(f"kind(cc_test, {_TAGGED})")
        },
        "benchmarks": _files(f"kind(cc_binary, {_TAGGED})"),
    }
    contents: Contents = {
        "LICENSE": ROOT / "LICENSE",
        "bundle.json": written(scratch / "bundle.json", json.dumps(description, indent=1)),
        **{name: ROOT / name for name in _files("labels(srcs, //configs)")},
        **{
            f"lib/{name}": _stripped(file, name, strip, scratch) for name, file in libraries.items()
        },
        **{f"share/tandem/mujoco/{file.name}": file for file in robots},
        **licences_of([*libraries.values(), *robots], scratch),
    }
    # Their symbols stay, so that a debugger can say where one has crashed.
    programs = {name: relocated(file, name, scratch) for name, file in built.items()}
    programs["check"] = ROOT / "tools/python/gpu_check.py"
    with lzma.open(out, "wb", preset=3) as packed:
        write_tar(packed, "tandem-gpu", contents, programs)


def main(torch: Path, out: Path) -> None:
    if not (torch / "lib/libtorch_cuda.so").exists():
        raise SystemExit(f"gpu_bundle: the torch in {torch} is not built for CUDA")
    if not (torch / "version.py").exists():
        raise SystemExit(f"gpu_bundle: {torch} was not installed from a wheel")
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "bundle")
        _pack(torch, draft, Path(folder))
        size = draft.stat().st_size
        if size >= _MAX_BYTES:
            raise SystemExit(f"gpu_bundle: {size:,} bytes are past the limit of {_MAX_BYTES:,}")
        shutil.move(draft, out)
    print(f"wrote {out}, {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
