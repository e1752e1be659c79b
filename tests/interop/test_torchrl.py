"""Value estimators, losses and their gradients against TorchRL's, in float64."""

import copy

import pytest
import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.data import Bounded
from torchrl.data.postprocs import MultiStep
from torchrl.modules import ProbabilisticActor, QValueActor, TanhNormal
from torchrl.objectives import A2CLoss, ClipPPOLoss, DQNLoss, SACLoss
from torchrl.objectives.value import GAE, TD0Estimator, TDLambdaEstimator
from torchrl.objectives.value.functional import vtrace_advantage_estimate

pytestmark = pytest.mark.filterwarnings("ignore")

BATCH, GAMMA = (5, 12), 0.9
SIZES = {"policy": (4, 3), "value": (4, 1), "q": (4, 3), "q_target": (4, 3), "actor": (4, 4)}
SIZES |= {f"{kind}_{i}": (6, 1) for kind in ("critic", "target") for i in (0, 1)}


def parameters(network):
    layers = {str(i): dict(network[2 * i].named_parameters()) for i in (0, 1)}
    return TensorDict(layers, [])


def random_rollout():
    def draw(*shape):
        return torch.rand(*BATCH, *shape).double()

    terminated, observation = draw(1) < 0.1, draw(4)
    done = terminated | (draw(1) < 0.1)
    successor = torch.where(done, draw(4), observation.roll(-1, 1))
    following = {"observation": successor, "reward": draw(1)}
    return TensorDict(
        observation=observation,
        action=torch.randint(3, BATCH),
        action_log_prob=-2 * draw(),
        old_value=draw(1) - 0.5,
        push=draw(2),
        next={**following, "done": done, "terminated": terminated},
        batch_size=BATCH,
    )


@pytest.fixture(scope="module")
def both(objectives_bridge, tmp_path_factory):
    torch.manual_seed(0)
    networks = {
        name: nn.Sequential(nn.Linear(inputs, 7), nn.Tanh(), nn.Linear(7, outputs)).double()
        for name, (inputs, outputs) in SIZES.items()
    }
    rollout, folder = random_rollout(), tmp_path_factory.mktemp("objectives")
    given = {name: parameters(network).detach() for name, network in networks.items()}
    TensorDict({"rollout": rollout, **given}, []).clone().save(folder / "in")
    objectives_bridge(folder / "in", folder / "out")
    return networks, rollout, TensorDict.load(folder / "out").apply(torch.Tensor.clone)


@pytest.fixture
def case(both):
    return copy.deepcopy(both[0]), both[1].clone(), both[2]


def close(ours, theirs):
    # TorchRL keeps its constants in float32.
    ours, theirs = ours.squeeze().double(), theirs.detach().squeeze().double()
    torch.testing.assert_close(ours, theirs, atol=2e-6, rtol=2e-6)


def same_gradients(ours, name, theirs):
    """`theirs` are those of the weight and the bias of one layer, then of the next."""
    for i, gradient in enumerate(theirs):
        close(ours["gradients", name, str(i // 2), ("weight", "bias")[i % 2]], gradient)


def actor_critic(networks):
    policy = ProbabilisticActor(
        TensorDictModule(networks["policy"], ["observation"], ["logits"]),
        in_keys=["logits"],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    return policy, TensorDictModule(networks["value"], ["observation"], ["state_value"])


def estimator(name, networks):
    common = {"gamma": GAMMA, "value_network": actor_critic(networks)[1]}
    return {
        "td0": lambda: TD0Estimator(**common),
        "td_lambda": lambda: TDLambdaEstimator(lmbda=0.8, vectorized=False, **common),
        "gae": lambda: GAE(lmbda=0.8, vectorized=False, **common),
    }[name]()


@pytest.mark.parametrize("name", ["td0", "td_lambda", "gae"])
def test_estimator(case, name):
    networks, rollout, ours = case
    estimator(name, networks)(rollout)
    close(ours[name, "value_target"], rollout["value_target"])
    close(ours[name, "advantage"], rollout["advantage"])


def test_vtrace(case):
    # Its VTrace class scores a new draw of the policy, and not the action taken, so this calls the
    # function underneath.
    networks, rollout, ours = case
    logits, after = networks["policy"](rollout["observation"]), rollout["next"]
    advantage, target = vtrace_advantage_estimate(
        GAMMA,
        logits.log_softmax(-1).gather(-1, rollout["action"][..., None]),
        rollout["action_log_prob"][..., None],
        networks["value"](rollout["observation"]),
        networks["value"](after["observation"]),
        *(after[key] for key in ("reward", "done", "terminated")),
        rho_thresh=1.5,
        c_thresh=0.9,
    )
    close(ours["vtrace", "value_target"], target)
    # At a truncation its advantage bootstraps from the following episode.
    sound = after["terminated"] | ~after["done"]
    close(ours["vtrace", "advantage"][sound], advantage[sound])


def test_n_step_transitions(case):
    _, rollout, ours = case
    theirs = MultiStep(GAMMA, 3)(rollout)
    for key in [("next", "observation"), ("next", "reward"), "steps_to_next_obs"]:
        close(ours["n_step"][key], theirs[key])


@pytest.mark.parametrize(("name", "targets"), [("ppo", "gae"), ("impala", "vtrace")])
def test_actor_critic_loss(case, name, targets):
    networks, rollout, ours = case
    rollout.update(ours[targets].select("advantage", "value_target"))
    rollout["state_value"] = rollout["old_value"]
    options = {"entropy_coeff": 0.1, "critic_coeff": 0.5, "loss_critic_type": "l2"}
    if name == "ppo":
        loss = ClipPPOLoss(*actor_critic(networks), clip_value=0.3, **options)
    else:
        loss = A2CLoss(*actor_critic(networks), **options)
    terms = loss(rollout)
    total = terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]
    close(ours[name, "loss"], total)
    total.backward()
    for part in ("policy", "value"):
        same_gradients(ours[name], part, [p.grad for p in networks[part].parameters()])


def test_dqn_loss(case):
    networks, _, ours = case
    q = QValueActor(networks["q"], in_keys=["observation"], action_space="categorical")
    loss = DQNLoss(q, loss_function="smooth_l1", double_dqn=True, action_space="categorical")
    loss.make_value_estimator(gamma=GAMMA)
    delayed = copy.deepcopy(q)
    for own, given in zip(delayed.parameters(), networks["q_target"].parameters(), strict=True):
        own.data.copy_(given)
    loss.target_value_network_params.data.update_(TensorDict.from_module(delayed).data)
    total = loss(ours["n_step"].reshape(-1))["loss"]
    close(ours["dqn", "loss"], total)
    total.backward()
    same_gradients(ours["dqn"], "q", [p.grad for p in networks["q"].parameters()])


class GivenNoise(TanhNormal):
    def __init__(self, out, noise):
        loc, log_scale = out.chunk(2, -1)
        super().__init__(loc, log_scale.exp(), safe_tanh=False)
        self.drawn = (loc + log_scale.exp() * noise).tanh()

    def rsample(self, sample_shape=()):
        return self.drawn


class Critic(nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, observation, action):
        return self.network(torch.cat([observation, action], -1))


def test_sac_loss(case):
    networks, rollout, ours = case
    ours = ours["sac"]
    rollout["action"], rollout["noise"] = rollout["push"], ours["noise"]
    rollout["next", "noise"] = ours["next_noise"]
    actor = ProbabilisticActor(
        TensorDictModule(networks["actor"], ["observation"], ["out"]),
        in_keys=["out", "noise"],
        distribution_class=GivenNoise,
        spec=Bounded(-1, 1, (2,)),
    )

    def critics(kind):
        keys = ["observation", "action"], ["state_action_value"]
        return [TensorDictModule(Critic(networks[f"{kind}_{i}"]), *keys) for i in (0, 1)]

    loss = SACLoss(actor, critics("critic"), loss_function="l2", alpha_init=0.5)
    loss.make_value_estimator(gamma=GAMMA)
    loss.target_qvalue_network_params.data.update_(TensorDict.from_modules(*critics("target")).data)
    terms = loss(rollout.reshape(-1))
    for own, other in [("critic", "qvalue"), ("actor", "actor"), ("alpha", "alpha")]:
        close(ours[f"loss_{own}"], terms[f"loss_{other}"])

    (terms["loss_qvalue"] + terms["loss_actor"] + terms["loss_alpha"]).backward()
    close(ours["gradients", "log_alpha"], loss.log_alpha.grad)
    same_gradients(ours, "actor", [p.grad for p in networks["actor"].parameters()])
    stacked = loss.qvalue_network_params["module", "network"]
    for i in (0, 1):
        gradients = [stacked[layer, kind].grad[i] for layer in "02" for kind in ("weight", "bias")]
        same_gradients(ours, f"critic_{i}", gradients)
