"""Tandem's function transforms give what torch.func's do on the same inputs."""

import pytest
import torch
from tensordict import TensorDict
from torch import func
from torch.nn.functional import cross_entropy, linear

torch.manual_seed(0)


def draw_parameters(*members):
    def layer(outputs, inputs):
        shapes = {"weight": (outputs, inputs), "bias": (outputs,)}
        return {name: torch.randn(*members, *shape).double() for name, shape in shapes.items()}

    return {"0": layer(4, 3), "1": layer(2, 4)}


PARAMETERS = draw_parameters()
DIRECTION = TensorDict(PARAMETERS).cos().to_dict()
MEMBERS = draw_parameters(6)
X = torch.randn(5, 3).double()
LABEL = torch.randint(2, (5,))


def network(parameters, x):
    return linear(linear(x, **parameters["0"]).tanh(), **parameters["1"])


def loss(parameters, x=X, label=LABEL):
    return cross_entropy(network(parameters, x), label)


def pulled():
    y, pullback = func.vjp(network, PARAMETERS, X)
    return pullback(y.sin())


# As in func_bridge.cc.
TRANSFORMS = {
    "vmap": lambda: func.vmap(network, (0, None), 1)(MEMBERS, X),
    "grad": lambda: func.grad(loss)(PARAMETERS),
    "value": lambda: func.grad_and_value(loss)(PARAMETERS)[1],
    "vmap_grad": lambda: func.vmap(func.grad(loss), (None, 0, 0))(PARAMETERS, X, LABEL),
    "vjp_parameters": lambda: pulled()[0],
    "vjp_x": lambda: pulled()[1],
    "jvp": lambda: func.jvp(network, (PARAMETERS, X), (DIRECTION, X.cos()))[1],
    "jvp_grad": lambda: func.jvp(func.grad(loss), (PARAMETERS,), (DIRECTION,))[1],
    "jacrev": lambda: func.jacrev(network)(PARAMETERS, X),
    "jacfwd": lambda: func.jacfwd(network, 1)(PARAMETERS, X),
    "hessian": lambda: func.hessian(loss)(PARAMETERS),
}


@pytest.fixture(scope="module")
def results(func_bridge, tmp_path_factory):
    folder = tmp_path_factory.mktemp("func")
    members = TensorDict(MEMBERS, batch_size=[6])
    TensorDict(parameters=PARAMETERS, members=members, x=X, label=LABEL).save(folder / "in")
    func_bridge(folder / "in", folder / "out")
    return TensorDict.load(folder / "out").apply(torch.Tensor).to_dict()


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_gives_what_pythons_does(results, name):
    torch.testing.assert_close(results[name], TRANSFORMS[name](), rtol=1e-10, atol=1e-12)
