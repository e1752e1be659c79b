"""Lets Optuna choose the settings, and stop the trials that lag behind."""

import math

import optuna

import tandem


def objective(trial: optuna.Trial) -> float:
    pruned = False

    def report(update: tandem.Update) -> None:
        nonlocal pruned
        score = update.metrics.get("eval_return_mean", math.nan)
        if not math.isnan(score):
            trial.report(score, update.frames)
            pruned = trial.should_prune()
        if pruned:
            update.stop()

    run = tandem.train(
        "cartpole_ppo",
        callback=report,
        progress=False,
        total_frames=40_960,
        actors={"count": 0},
        eval={"every_frames": 4096, "episodes": 20},
        optimizer={"lr": trial.suggest_float("lr", 1e-6, 1e-2, log=True)},
        ppo={"epochs": trial.suggest_int("epochs", 2, 20)},
    )
    if pruned:
        raise optuna.TrialPruned
    trial.set_user_attr("run", str(run.path))
    return float(run.summary["eval_return_mean"])


study = optuna.create_study(
    direction="maximize",
    sampler=optuna.samplers.TPESampler(seed=0),
    pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
)
study.optimize(objective, n_trials=10)
print("pruned", len(study.get_trials(states=[optuna.trial.TrialState.PRUNED])))
print("best", study.best_params, "in", study.best_trial.user_attrs["run"])
print("score", study.best_value)
