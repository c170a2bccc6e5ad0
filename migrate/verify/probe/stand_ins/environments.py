"""A small environment in place of any that gym would make. Its states follow from the actions that it is given."""

from __future__ import absolute_import

import functools
import re

from .datasets import generator_for

MYPY = False
if MYPY:
    from typing import Any

EPISODE = 8
# By a pattern for the environment's name: the shape of a state, and the number of actions or the shape of one.
SHAPES = [
    (r"Pendulum", (3,), (1,)),
    (r"MountainCarContinuous", (2,), (1,)),
    (r"MountainCar", (2,), 3),
    (r"Acrobot", (6,), 3),
    (r"CartPole", (4,), 2),
    (r"LunarLander-", (8,), 4),
    (r"Frameskip|Deterministic|ALE/|Pong|Breakout|Invaders", (210, 160, 3), 4),
    (r"", (6,), (2,)),
]  # type: list[tuple[str, tuple[int, ...], Any]]


class Box(object):
    def __init__(self, low, high, shape=None, dtype="float32"):
        # type: (Any, Any, Any, Any) -> None
        import numpy

        self.shape, self.dtype = tuple(numpy.shape(low) if shape is None else shape), numpy.dtype(dtype)
        self.low, self.high = (numpy.zeros(self.shape, dtype) + bound for bound in (low, high))
        self._random = generator_for("space")

    def sample(self):
        # type: () -> Any
        return self._random.uniform(self.low, self.high).astype(self.dtype)

    def seed(self, seed=None):
        # type: (Any) -> None
        pass


class Discrete(object):
    shape = ()

    def __init__(self, n):
        # type: (int) -> None
        self.n, self._random = n, generator_for("space")

    def sample(self):
        # type: () -> int
        return int(self._random.randint(self.n))

    seed = vars(Box)["seed"]


class Env(object):
    """The interface before gym 0.26, or with `modern` the one since."""

    modern = False
    metadata = {}  # type: dict[str, Any]
    reward_threshold = float("inf")
    max_episode_steps = _max_episode_steps = timestep_limit = EPISODE

    def __init__(self, modern=False, id="", **ignored):
        # type: (bool, str, **Any) -> None
        states, actions = next(row[1:] for row in SHAPES if re.search(row[0], id))
        self.modern, self.id, self._steps, self._total = modern, id, 0, 0
        self.observation_space = Box(0, 255, states, "uint8") if len(states) == 3 else Box(-1, 1, states, "float64")
        self.action_space = Discrete(actions) if isinstance(actions, int) else Box(-1, 1, actions)  # type: Any
        self.spec = self.unwrapped = self.env = self

    def _state(self, push):
        # type: (float) -> Any
        """A port may reset once more, to seed it, so only the steps count."""
        space, random = self.observation_space, generator_for("{0} {1} {2}".format(self.id, self._total, self._steps))
        return (random.uniform(space.low, space.high) * (0.75 + push / 4)).astype(space.dtype)

    def reset(self, **ignored):
        # type: (**Any) -> Any
        self._steps = 0
        return (self._state(0), {}) if self.modern else self._state(0)

    def step(self, action):
        # type: (Any) -> tuple[Any, ...]
        import numpy

        push = float(numpy.tanh(numpy.mean(action.tolist() if hasattr(action, "tolist") else action)))
        self._steps, self._total = self._steps + 1, self._total + 1
        result = self._state(push), push + self._total * 0.618 % 1, self._steps >= EPISODE
        return result + ((False, {}) if self.modern else ({},))

    def close(self, *args, **kwargs):
        # type: (*Any, **Any) -> None
        pass

    seed = render = close


class Wrapper(object):
    """Also the wrappers of observations, rewards and actions, whose hooks once began with an underscore."""

    def __init__(self, env=None, *args, **kwargs):
        # type: (Any, *Any, **Any) -> None
        self.env = env

    def __getattr__(self, name):
        # type: (str) -> Any
        return getattr(vars(self).get("env"), name)

    def _through(self, hook, value):
        # type: (str, Any) -> Any
        method = getattr(type(self), hook, None) or getattr(type(self), "_" + hook, None)
        return method(self, value) if method else value

    def reset(self, **kwargs):
        # type: (**Any) -> Any
        found = self.env.reset(**kwargs)
        return (self._through("observation", found[0]), {}) if self.modern else self._through("observation", found)

    def step(self, action):
        # type: (Any) -> tuple[Any, ...]
        found = tuple(self.env.step(self._through("action", action)))
        return (self._through("observation", found[0]), self._through("reward", found[1])) + found[2:]


def names_of(module):
    # type: (str) -> dict[str, Any]
    """What a module of gym or gymnasium holds."""
    names = dict.fromkeys(("Wrapper", "ObservationWrapper", "RewardWrapper", "ActionWrapper"), Wrapper)  # type: Any
    names.update(Box=Box, Discrete=Discrete, Env=Env, Monitor=Wrapper, TimeLimit=Wrapper)
    names["make"] = functools.partial(Env, module.startswith("gymnasium"))
    if "." not in module:
        names["spaces"] = names["wrappers"] = type("module", (object,), names)
    return names
