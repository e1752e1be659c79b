"""A video of the first episode of a batch's first row."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from . import code, protocol
from .batch import Batch
from .protocol import BadOptionError

Handler = Callable[[memoryview], list[Any]]


class WithoutVelocities(gymnasium.ObservationWrapper):
    """Makes Gymnasium's CartPole-v1 the twin of Tandem's CartPoleNoVelocity-v1."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        whole = env.observation_space
        self.observation_space = gymnasium.spaces.Box(whole.low[::2], whole.high[::2])

    def observation(self, observation: Any) -> Any:
        return observation[::2]


def with_render_mode(job: dict[str, Any]) -> dict[str, Any]:
    """A factory of the user's that has no such parameter must choose the mode itself."""
    # pygame would look for a screen and a sound card, and complain.
    for driver in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
        os.environ.setdefault(driver, "dummy")
    if job["code"]:
        parameters = inspect.signature(code.find(job["id"], job["code"])).parameters.values()
        if not any(one.name == "render_mode" or one.kind is one.VAR_KEYWORD for one in parameters):
            return job
    mode = {"name": "render_mode", "items": ["rgb_array"], "is_list": False}
    return {**job, "args": [*job["args"], mode]}


class Video:
    """It is written beside its file, and takes that name once the episode is over."""

    def __init__(self, job: dict[str, Any], batch: Batch, closing: contextlib.ExitStack) -> None:
        self.file, self.most_steps, self.batch = Path(job["video"]), job["video_steps"], batch
        self.env, self.pictures = batch.first_env(), 0
        self.file.parent.mkdir(parents=True, exist_ok=True)
        scratch = closing.enter_context(tempfile.TemporaryDirectory("", ".", self.file.parent))
        self.partial = Path(scratch, self.file.name)
        rate = getattr(self.env, "metadata", {}).get("render_fps") or 30
        is_gif = self.file.suffix.lower() == ".gif"
        options = {"duration": 1000 / rate, "loop": 0} if is_gif else {"fps": rate}
        if not is_gif:
            # Browsers play only even sizes, and in WebM no H.264.
            codec = "libvpx-vp9" if self.file.suffix.lower() == ".webm" else "libx264"
            options |= {"format": "FFMPEG", "codec": codec, "macro_block_size": 2}
        try:
            imageio = importlib.import_module("imageio.v2")
            self.writer: Any = imageio.get_writer(self.partial, mode="I", **options)
        except ImportError as error:
            raise BadOptionError(
                f"{sys.executable} cannot write a video ({error}); install that with: "
                f"{sys.executable} -m pip install 'imageio[ffmpeg]'"
            ) from None

    def handlers(self) -> dict[int, Handler]:
        handlers = self.batch.handlers()
        for request in (protocol.RESET, protocol.STEP, protocol.STEP_AND_RESET):
            handlers[request] = self.filming(handlers[request], request != protocol.RESET)
        return handlers

    def filming(self, handler: Handler, is_step: bool) -> Handler:
        def answer(data: memoryview) -> list[Any]:
            parts, outputs = handler(data), self.batch.outputs
            if self.writer is None:
                return parts
            # A transform of Tandem's may end the episode, and only the next reset shows that.
            over = not is_step and self.pictures > 0
            if not over:
                self.writer.append_data(self.picture())
                self.pictures += 1
                over = is_step and (outputs.terminated[0] or outputs.truncated[0])
            if over or self.pictures > self.most_steps:
                self.writer.close()
                self.writer = None
                self.partial.replace(self.file)
            return parts

        return answer

    def picture(self) -> Any:
        try:
            picture = np.asarray(self.env.render())
        except (AttributeError, NotImplementedError) as error:
            raise BadOptionError(f"it cannot render: {error!r}") from None
        # A vector environment gives one for each row.
        picture = picture[0] if picture.ndim == 4 else picture
        if picture.ndim != 3:
            raise BadOptionError('its render() gives no image; it needs render_mode="rgb_array"')
        return picture
