"""PettingZoo's environments, and the native ones that follow two of them."""

import json
import os
import signal

import numpy as np
import pytest
from mpe2 import simple_spread_v4
from pettingzoo.classic import connect_four_v3
from program import FRAMES_PER_ROUND, PYTHON, check_env, rollout, tandem, wait_until

RELAY = "pettingzoo:agent_envs:Relay"
SPREAD = "pettingzoo:mpe2.simple_spread_v4:parallel_env"
FOUR = "pettingzoo:pettingzoo.classic.connect_four_v3:env"
TAG = "pettingzoo:mpe2.simple_tag_v4:parallel_env"


def native(folder, env_id, steps):
    read = rollout(folder, env_id, "--envs", "1", "--steps", str(steps), python=())
    return lambda path: read(path)[0]


def test_connect_four_is_pettingzoos(tmp_path):
    read = native(tmp_path / "steps", "ConnectFour-v0", 3000)
    env = connect_four_v3.env()
    names = ["observation", "action_mask", "acts", "action"]
    now = {a: {n: read(f"agents/{a}/{n}") for n in names} for a in env.possible_agents}
    names = ["observation", "reward", "terminated"]
    after = {a: {n: read(f"next/agents/{a}/{n}") for n in names} for a in env.possible_agents}
    env.reset()
    winners = set()
    for t, done in enumerate(read("next/done")):
        mover = env.agent_selection
        assert [a for a in now if now[a]["acts"][t]] == [mover]
        for name, value in env.observe(mover).items():
            np.testing.assert_array_equal(now[mover][name][t], value)
        env.step(now[mover]["action"][t])
        for agent, own in after.items():
            np.testing.assert_array_equal(own["observation"][t], env.observe(agent)["observation"])
            assert own["reward"][t] == env.rewards[agent]
            assert own["terminated"][t] == env.terminations[agent] == done
        if done:
            winners.add(mover)
            env.reset()
    assert len(winners) == 2


def test_spread_is_mpe2s(tmp_path):
    read = native(tmp_path / "steps", "Spread-v0", 500)
    env = simple_spread_v4.parallel_env()
    agents, world = env.possible_agents, env.unwrapped.world
    seen, actions = ([read(f"agents/{a}/{n}") for a in agents] for n in ("observation", "action"))
    names, cut = ["observation", "reward", "terminated"], read("next/truncated")
    after = {a: [*(read(f"next/agents/{a}/{n}") for n in names), cut] for a in agents}
    collisions = 0
    for t, state in enumerate(read("next/state")):
        if t % 25 == 0:
            env.reset()
        for i, (agent, landmark) in enumerate(zip(world.agents, world.landmarks, strict=True)):
            agent.state.p_vel, agent.state.p_pos = seen[i][t, :4].astype(float).reshape(2, 2)
            landmark.state.p_pos = seen[0][t, 2:4] + seen[0][t, 4 + 2 * i : 6 + 2 * i]
        result = env.step({agent: actions[i][t] for i, agent in enumerate(agents)})
        for agent in agents:
            for ours, theirs in zip(after[agent], result, strict=False):
                np.testing.assert_allclose(ours[t], theirs[agent], atol=2e-5)
        np.testing.assert_allclose(state, env.state(), atol=2e-5)
        collisions += len(set(result[1].values())) > 1
    assert collisions > 0


def test_agents_arrive_and_leave_with_masks_a_state_and_info(new_run, tmp_path):
    read = rollout(tmp_path / "steps", RELAY, "--envs", "1", "--steps", "5")
    for path, expected in {
        "agents/runner_0/acts": [1, 1, 1, 0, 0],
        "agents/runner_1/acts": [0, 0, 1, 1, 1],
        "next/agents/runner_1/reward": [0, 0, 3, 4, 5],
        "next/agents/runner_0/terminated": [0, 0, 1, 0, 0],
        "next/truncated": [0, 0, 0, 0, 1],
        "state": [0, 10, 20, 30, 40],
    }.items():
        assert read(path).ravel().tolist() == expected, path
    run = new_run(RELAY, "agents.critic=state")
    run.finish()
    metrics = run.lines("metrics.jsonl")[-1]
    assert metrics["info/return/runner"] == (6 + 12) / 2
    assert "info/runner_1/lap" in metrics


def test_rewards_come_on_anothers_turn_and_an_agent_drops_out(new_run):
    run = new_run("pettingzoo:agent_envs:Knockout", "agents.share=false")
    run.finish()
    metrics = run.lines("metrics.jsonl")[-1]
    assert [metrics[f"info/return/{agent}"] for agent in "abc"] == [2, 1, 2]


@pytest.mark.parametrize("env_id", [SPREAD, FOUR, "pettingzoo:classic/tictactoe-v3"])
def test_check_env_serves_them(env_id):
    assert "Its agents are " in check_env(env_id).stdout


def test_faults_are_named():
    for env_id, words, status, cause in [
        (RELAY, ["stranger=true"], 1, "runner_9 is not among possible_agents"),
        ("pettingzoo:fractions:Fraction", [], 2, "no ParallelEnv or AECEnv"),
        ("pettingzoo:classic/nothing-v0", [], 2, "nothing"),
    ]:
        done = check_env(env_id, *words, status=status)
        assert cause in done.stdout + done.stderr


@pytest.mark.parametrize(
    "env",
    [
        [TAG],
        [FOUR, "self_play={pool_size: 2, every_frames: 100}"],
        ["pettingzoo:agent_envs:SavedRelay"],
    ],
    ids=["two groups", "self-play", "own snapshots"],
)
def test_a_killed_actor_and_a_resume_leave_the_weights_as_they_are(new_run, env):
    stormy = new_run(*env, "actors.count=1", f"checkpoint.every_frames={3 * FRAMES_PER_ROUND}")
    stormy.start("total_frames=1e9")
    stormy.await_updates(4)
    os.kill(stormy.events("actor_joined")[0]["pid"], signal.SIGKILL)
    wait_until(lambda: stormy.events("actor_lost"))
    stormy.await_updates(4)
    stormy.kill()
    end = f"total_frames={(stormy.updates() + 2) * FRAMES_PER_ROUND}"
    stormy.finish(end, "resume=true")
    calm = new_run(*env, end)
    calm.finish()
    assert not stormy.events("shard_restarted")
    assert stormy.weights() == calm.weights()


def test_a_native_run_is_scored_in_mpe2(new_run):
    run = new_run("Spread-v0", "agents.critic=state", "eval.max_steps=25")
    run.words.remove(f"env.args.{PYTHON}")
    run.finish()
    theirs = [f"env.id={SPREAD}", f"env.args.{PYTHON}", "env.args.max_episode_steps="]
    done = tandem("eval", run.folder, *theirs, "--episodes", "3")
    assert -200 < json.loads(done.stdout)["eval_return_mean"] < -5
