"""Logs a run to Weights & Biases. With WANDB_MODE=offline it needs no account and no network."""

import math
from typing import Any

import wandb

import tandem

settings: dict[str, Any] = {"seed": 1, "total_frames": 30_720, "optimizer": {"lr": 0.001}}

with wandb.init(project="tandem", config=settings) as board:

    def log(update: tandem.Update) -> None:
        known = {name: value for name, value in update.metrics.items() if not math.isnan(value)}
        board.log(known, step=update.frames)

    run = tandem.train("cartpole_ppo", callback=log, **settings)
    board.summary.update(run.summary)
    board.save(run.path / "config.yaml", base_path=run.path, policy="now")
print("score", run.summary["eval_return_mean"])
