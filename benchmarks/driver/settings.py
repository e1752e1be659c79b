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
