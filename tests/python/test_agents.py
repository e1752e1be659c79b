"""Several agents, from Python."""

import numpy as np
import pytest
import vmas
from pettingzoo.classic import tictactoe_v3

import tandem
from runs import ONE_SHARD, ROUND, digest, train
from user_simulators import Pair


def test_each_group_of_a_simulator_learns_and_loads():
    keys = {"agents.critic": "state", "optimizer.lr": 0.01, "total_frames": 20 * ROUND}
    run = train("run", env=Pair, **ONE_SHARD, **keys)
    assert run.summary["eval_info"] == {"return/early": 2, "return/late": 1}
    early, late = tandem.load(run, agent="early"), tandem.load(run, agent="late")
    for bit in (0, 1):
        assert early.act(np.float32([bit])) == bit
        assert late.act({"bit": np.float32([bit])}) == bit + 1
    with pytest.raises(ValueError, match="one of the groups early, late"):
        tandem.load(run)


def test_a_simulator_gives_the_same_weights_with_an_actor_and_a_resume():
    keys = {"env": Pair, "unroll_length": 7, "resume": True}
    train("run", **keys, **{"total_frames": ROUND, "actors.count": 1})
    assert digest(train("run", **keys)) == digest(train("calm", **keys))


def test_a_policy_from_self_play_plays_in_pettingzoo():
    run = train("run", env=lambda: tictactoe_v3.env(), **ONE_SHARD, **{"self_play.pool_size": 2})
    policy, env = tandem.load(run), tictactoe_v3.env()
    env.reset()
    for _ in env.agent_iter():
        seen, _, terminated, _, info = env.last()
        action = None if terminated else policy.act(seen, info)
        assert terminated or seen["action_mask"][action]
        env.step(action)
    assert not env.agents


def navigation(num_envs, device):
    return vmas.make_env("navigation", num_envs, device, max_steps=10, n_agents=2)


def test_vmas_trains_with_the_same_weights_in_an_actor():
    run = train(env=navigation, **ONE_SHARD)
    assert run.summary["eval_info"]["return/agent"] == pytest.approx(
        run.summary["eval_return_mean"]
    )
    assert digest(train(env=navigation, **ONE_SHARD, **{"actors.count": 1})) == digest(run)
