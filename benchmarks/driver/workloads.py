"""Who runs what in each workload of docs/performance.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from driver import peers, settings
from driver.environments import MAIN
from driver.measure import Contender, Run, Workload
from driver.peers import (
    BARE_LOOPS,
    ENVPOOL,
    MEMORAX,
    PUFFERLIB,
    REJAX,
    SAMPLE_FACTORY,
    SB3,
    SB3_CONTRIB,
    SBX,
    TORCHRL,
    Peer,
)
from driver.programs import TANDEM, Programs
from driver.results import Result, Sample

NAMES = [
    "W1",
    "forms",
    "W2",
    "W3",
    "W4",
    "W5",
    "W9",
    "W10",
    "W11",
    "W12",
    "mujoco",
    "actors",
    "start",
    "peak",
]

_RLTOOLS = "RLtools"


def _peer(peer: Peer, function: str, candidates: settings.Candidates, **fixed: object) -> Contender:
    runs: dict[str, Run] = {}
    for candidate in candidates:
        label = ", ".join(f"{key}={value}" for key, value in candidate.items())
        runs[label] = partial(peer.measure, function, candidate | fixed)
    return Contender(peer.name, runs)


def _rltools(builds: Sequence[Path]) -> list[Contender]:
    runs: dict[str, Run] = {}
    # Builds in different folders often have the same name.
    ambiguous = len({build.name for build in builds}) < len(builds)
    for build in builds:
        for threads in settings.RLTOOLS_THREADS:
            label = f"{build if ambiguous else build.name}, threads={threads}"
            runs[label] = partial(peers.rltools, build, threads)
    return [Contender(_RLTOOLS, runs)] if runs else []


def _trainings(
    programs: Programs, key: str, figure: str, common: Callable[[], list[str]] = list
) -> list[Contender]:
    """`common` gives overrides for every row. It is called only for a run, as it may install."""

    def train(overrides: list[str], seed: int, trial: bool) -> Sample:
        summary, _, peak_mb = programs.train(
            f"bench/{key}", [*overrides, *common(), f"seed={seed}"]
        )
        score = summary["eval_return_mean"] if figure == "wall_s" else None
        return Sample(summary[figure], peak_mb, score)

    return [
        Contender(name, {" ".join(overrides): partial(train, overrides)}, ours=True)
        for name, overrides in settings.OVERRIDES[key].items()
    ]


def _benchmarks(
    programs: Programs, program: str, names: dict[str, str], scale: float = 1
) -> list[Contender]:
    def benchmark(name: str, seed: int, trial: bool) -> Sample:
        sample = programs.benchmark(program, name)
        return replace(sample, value=sample.value * scale)

    return [
        Contender(row, {"": partial(benchmark, name)}, ours=True) for row, name in names.items()
    ]


def _w1(programs: Programs) -> Workload:
    contenders = [
        *_trainings(programs, "w1", "frames_per_s"),
        _peer(REJAX, "w1", [{}]),
        _peer(SB3, "w1", settings.SB3),
        _peer(TORCHRL, "w1", settings.TORCHRL_TRAINING),
        _peer(PUFFERLIB, "w1", settings.PUFFERLIB),
        _peer(SAMPLE_FACTORY, "w1", settings.SAMPLE_FACTORY),
    ]
    form = Result("W1: PPO on CartPole", "frames/s", against=[[REJAX.name], [SB3.name]])
    return Workload(form, TANDEM, contenders)


def _steady(
    programs: Programs,
    config: str,
    overrides: Callable[[], list[str]],
    warm_up_frames: int,
    name: str = "Tandem",
    program: str = TANDEM,
) -> Contender:
    def train(seed: int, trial: bool) -> Sample:
        words = [*overrides(), *settings.NO_EVALUATION, f"seed={seed}"]
        training = programs.train(config, words, program)
        return Sample(training.steady_rate(warm_up_frames), training.peak_mb)

    return Contender(name, {"": train}, ours=True)


def _forms(programs: Programs) -> Workload:
    program = "benchmarks/split_cartpole"
    contenders = [
        _steady(programs, "bench/w1", words.copy, 1, name, program)
        for name, words in settings.FORMS.items()
    ]
    form = Result("W1 in other forms", "frames/s", against=[[contenders[0].name]])
    return Workload(form, program, contenders)


def _w9(programs: Programs, cell: str) -> Workload:
    words = [f"model.recurrent={cell}", *settings.W9]
    others = [_peer(SB3_CONTRIB, "w9", settings.SB3), _peer(MEMORAX, "w9", [{}], cell=cell)]
    form = Result(
        f"W9: recurrent W1, {cell.upper()}", "frames/s", against=[[one.name] for one in others]
    )
    return Workload(form, TANDEM, [_steady(programs, "bench/w1", words.copy, 1), *others])


def _w10(programs: Programs) -> Workload:
    ours = _steady(
        programs, "pong_ppo", lambda: [*settings.W10, f"env.args.python={MAIN.python()}"], 1
    )
    form = Result("W10: PPO on Pong", "frames/s", against=[[SB3.name]])
    return Workload(form, TANDEM, [ours, _peer(SB3, "w10", [{"threads": 2}])])


def _w11(programs: Programs) -> Workload:
    ours = _steady(programs, "bench/w11", settings.W11.copy, settings.W11_WARM_UP_FRAMES)
    others = [_peer(SBX, "w11", [{}]), _peer(SB3, "w11", settings.SB3)]
    form = Result("W11: SAC on HalfCheetah", "frames/s", against=[[one.name] for one in others])
    return Workload(form, TANDEM, [ours, *others])


def _w2(programs: Programs, envs: int) -> Workload:
    program = "benchmarks/collect"
    form = Result(f"W2: collecting, {envs:,} environments", "frames/s", against=[[TORCHRL.name]])
    names = {row: f"Collect/envs:{envs}/{end}" for row, end in settings.COLLECT.items()}
    names["Network alone"] = f"BareKernels/envs:{envs}"
    form.shares[next(iter(names))] = "Network alone"
    torchrl = _peer(TORCHRL, "w2", settings.TORCHRL_COLLECTING, envs=envs)
    return Workload(form, program, [*_benchmarks(programs, program, names), torchrl])


def _w12(programs: Programs) -> Workload:
    def in_the_peers_python() -> list[str]:
        return [f"env.args.python={MAIN.python()}", "eval.episodes=1"]

    contenders = [
        *_trainings(programs, "w12", "frames_per_s", in_the_peers_python),
        _peer(SB3, "w12", settings.SB3),
        _peer(BARE_LOOPS, "bare_loops", [{}]),
    ]
    form = Result("W12: PPO on gym:CartPole-v1", "frames/s", against=[[SB3.name]])
    form.shares["Tandem"] = BARE_LOOPS.name
    return Workload(form, TANDEM, contenders)


def _whole_run(programs: Programs, key: str, title: str, others: list[Contender]) -> Workload:
    form = Result(f"{key.upper()}: {title}", "s", against=[[other.name] for other in others])
    return Workload(form, TANDEM, _trainings(programs, key, "wall_s") + others)


def _mujoco(programs: Programs, task: str) -> Workload:
    program = "benchmarks/mujoco"
    names = {"Tandem": f"Step/{task}", "Tandem, in lockstep": f"Lockstep/{task}"}
    ours = _benchmarks(programs, program, names)
    envpool = _peer(ENVPOOL, "step", settings.ENVPOOL, task=f"{task}-v5")
    form = Result(f"Stepping {task}-v5", "steps/s", against=[[ENVPOOL.name]])
    return Workload(form, program, [*ours, envpool])


def _actors(programs: Programs) -> Workload:
    program = "benchmarks/mujoco"
    names = {"One actor": "Actors/count:1", "Two actors": "Actors/count:2"}
    form = Result("Actors", "frames/s", against=[["One actor"]])
    return Workload(form, program, _benchmarks(programs, program, names))


def _start(programs: Programs) -> Workload:
    def start(overrides: list[str], seed: int, trial: bool) -> Sample:
        return programs.start("cartpole_ppo", overrides)

    contenders = [
        Contender(name, {"": partial(start, overrides)}, ours=True)
        for name, overrides in settings.OVERRIDES["start"].items()
    ]
    return Workload(Result("Start to first metrics", "s"), TANDEM, contenders)


def _peak(programs: Programs) -> Workload:
    program = "benchmarks/peak"
    passes = {
        f"{kind}, width {width}": f"{kind}/width:{width}"
        for width in (64, 256)
        for kind in ("Forward", "Training")
    }
    form = Result("Arithmetic", "GFLOP/s", shares=dict.fromkeys(passes, "FMA peak"))
    contenders = _benchmarks(programs, program, {"FMA peak": "Fma", **passes}, scale=1e-9)
    return Workload(form, program, contenders)


def by_name(
    programs: Programs, rltools_ppo: Sequence[Path], rltools_sac: Sequence[Path]
) -> dict[str, list[Workload]]:
    w5_peers = [*_rltools(rltools_sac), _peer(SB3, "w5", settings.SB3)]
    return {
        "W1": [_w1(programs)],
        "forms": [_forms(programs)],
        "W2": [_w2(programs, 64), _w2(programs, 1024)],
        "W3": [_whole_run(programs, "w3", "PPO solves CartPole", [_peer(SB3, "w3", settings.SB3)])],
        "W4": [_whole_run(programs, "w4", "PPO on Pendulum", _rltools(rltools_ppo))],
        "W5": [_whole_run(programs, "w5", "SAC on Pendulum", w5_peers)],
        "W9": [_w9(programs, "lstm"), _w9(programs, "gru")],
        "W10": [_w10(programs)],
        "W11": [_w11(programs)],
        "W12": [_w12(programs)],
        "mujoco": [_mujoco(programs, "HalfCheetah"), _mujoco(programs, "Ant")],
        "actors": [_actors(programs)],
        "start": [_start(programs)],
        "peak": [_peak(programs)],
    }
