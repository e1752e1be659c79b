"""The overrides behind each of Tandem's rows, and the settings that each peer may choose from."""

LAG_1 = ["schedule.lag=1", "actors.count=1", "actors.threads=1"]

OVERRIDES: dict[str, dict[str, list[str]]] = {
    "w1": {
        "Tandem": [],
        "Tandem, lag 1": LAG_1,
        "Tandem, one thread": ["actors.threads=1", "learners.threads=1"],
        "Tandem, kernels off": ["kernels=false"],
    },
    "w3": {"Tandem": [], "Tandem, lag 1": LAG_1},
    "w4": {"Tandem": [], "Tandem, lag 1": LAG_1},
    "w5": {"Tandem": [], "Tandem, lag 1": LAG_1},
    "w12": {"Tandem": [], "Tandem, one Python": ["env.workers=0"]},
    "start": {
        "Tandem, two actors": ["total_frames=1024"],
        "Tandem, no actors": ["total_frames=1024", "actors.count=0"],
    },
}

NO_EVALUATION = ["eval.episodes=1", "eval.max_steps=1", "eval.every_frames=0"]

_SPLIT = "env.id=SplitCartPole"
FORMS: dict[str, list[str]] = {
    "W1": [],
    "StepCounter, RewardSum, RewardClipping": [
        "env.transforms=[StepCounter, RewardSum, RewardClipping]"
    ],
    "RunningObservationNorm, RunningReturnNorm, StepCounter": [
        "env.transforms=[RunningObservationNorm, RunningReturnNorm, StepCounter]"
    ],
    "RunningObservationNorm, RunningReturnNorm, FrameSkip": [
        "env.transforms=[RunningObservationNorm, RunningReturnNorm, FrameSkip]"
    ],
    "ObservationNorm, DtypeCast, CatTensors": [
        "env.transforms=[ObservationNorm, {id: DtypeCast, from: float32, to: float64}, CatTensors]"
    ],
    "Layer norm and ELU": ["model.layer_norm=true", "model.activation=elu"],
    "A mask": [_SPLIT, "env.args.form=mask"],
    "A Dict observation": [_SPLIT, "env.args.form=dict"],
}

W9 = ["ppo.sequence_length=32", "total_frames=400000"]
W10 = ["learners.threads=2", "total_frames=4096"]
W11 = ["learners.threads=2", "actors.count=0", "log.every_updates=1", "total_frames=6500"]
W11_WARM_UP_FRAMES = 5100

# The ends of the names in benchmarks/collect.cc.
COLLECT = {
    "Tandem": "threads:1/kernels:1/actors:0",
    "Tandem, two threads": "threads:2/kernels:1/actors:0",
    "Tandem, two actors": "threads:1/kernels:1/actors:2",
    "Tandem, kernels off": "threads:1/kernels:0/actors:0",
}

# Keyword arguments of the functions in benchmarks/peers.
Candidates = list[dict[str, object]]

SB3: Candidates = [{"threads": 1}, {"threads": 2}]
TORCHRL_TRAINING: Candidates = [
    {"physics": "numpy", "threads": 1},
    {"physics": "numpy", "threads": 2},
    {"physics": "torch", "threads": 1},
]
TORCHRL_COLLECTING: Candidates = [*TORCHRL_TRAINING, {"physics": "numpy", "workers": 2}]
PUFFERLIB: Candidates = [{"threads": 1}, {"threads": 2}]
SAMPLE_FACTORY: Candidates = [{"workers": 1}, {"workers": 1, "splits": 2}, {"workers": 2}]
ENVPOOL: Candidates = [{"batch": 64}, {"batch": 32}, {"batch": 16}, {"batch": 32, "pinned": True}]
RLTOOLS_THREADS = [1, 2]
