"""Training shots: short labelled videos that look filmed, with the stabiliser's own view of them."""

from __future__ import annotations

import io
import math
import pickle
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import av
import cv2
import numpy as np

from ..datatypes import SKY, Array, CameraMotion, Frame, StabilizedFrame
from ..geometry import boxes_around, centres_of, transform
from ..settings import Settings
from ..simulation.sprites import paste
from ..stages.frame_buffer import FrameBuffer
from ..stages.scene_labeller import scene_at
from ..stages.scene_stabilizer import SceneStabilizer
from ..stages.stack import Stack
from . import actors, backdrops
from .clips import Footage
from .cutouts import Cutout, colourless
from .truth import Truth

SOURCE_SHARES = {"labelled": 0.27, "empty": 0.42, "photograph": 0.25, "world": 0.06}
SHARPENED_SHARE = 0.25
PIXELS_PER_AIRCRAFT = 20_000
PIXELS_PER_GROUND_GROUP = 22_000
MIN_SALIENCE = 22.0  # more for a longer sprite or a busier background; a fainter one would teach guessing
STILL_SALIENCE_FACTOR = 1.7  # without motion to give it away, it must show more plainly
SPECK_PX, SPECK_PX_S = 12, 15  # on the ground, nothing tells an aircraft this small and slow from a stone


@dataclass(frozen=True)
class Shot:
    """A shot as it is stored. Its frames are decoded when first needed."""

    video: bytes
    motions: list[CameraMotion]
    scenes: Array
    truth: Truth
    source: str

    @classmethod
    def load(cls, path: Path) -> Shot:
        """Read a shot that this training run saved."""
        shot: Shot = pickle.loads(path.read_bytes())
        return shot

    def saved(self) -> bytes:
        """What `load` reads."""
        return pickle.dumps(replace(self))

    @cached_property
    def frames(self) -> list[StabilizedFrame]:
        """The frames, as the motion compensator would receive them."""
        with av.open(io.BytesIO(self.video), "r", format="h264") as container:
            container.streams.video[0].codec_context.thread_count = 1
            # The first plane is the grey image as it was encoded.
            greys = [picture.to_ndarray()[: picture.height].copy() for picture in container.decode(video=0)]
        parts = zip(greys, self.motions, self.scenes, strict=True)
        return [StabilizedFrame(Frame(m.index, m.stamp_s, grey, np.empty(0)), m, scene) for grey, m, scene in parts]

    @cached_property
    def stacks(self) -> list[Stack]:
        """Each frame with its past."""
        history = {stabilized.frame.index: stabilized.frame.pyramid for stabilized in self.frames}
        return [Stack.of(history, motion) for motion in self.motions]

    def random_frame(self, rng: np.random.Generator) -> int:
        """A frame, from 0. Most have a full past; the rest teach what the start of a video looks like."""
        count = len(self.motions)
        return int(rng.integers(0 if rng.random() < 0.08 else max(count - 13, 0), count))

    def paths(self, truth: Truth, frame: int) -> Array:
        """Where these objects are in each slot of a frame's stack, with the background held still."""
        stack = self.stacks[frame]
        return transform(np.linalg.inv(stack.to_slot), centres_of(truth.boxes[:, stack.indices - 1]))


@dataclass(frozen=True)
class Studio:
    """Makes shots. Each depends only on the seed and its own number."""

    footage: Footage
    ground_photographs: list[Path]
    cutouts: list[list[Cutout]]
    loose_boxes: bool
    settings: Settings
    seed: int

    def film(self, number: int) -> Shot:
        """Make one shot."""
        rng = np.random.default_rng([self.seed, number])
        source, backdrop = self._backdrop(rng)
        buffer, stabilizer = FrameBuffer(self.settings), SceneStabilizer(self.settings)
        frames = [stabilizer(buffer(image, index / backdrop.fps)) for index, image in enumerate(backdrop.images)]
        greys, truth = [stabilized.frame.grey for stabilized in frames], backdrop.truth
        untouched = source == "labelled" and rng.random() < 0.5
        _expose(greys, rng, gentle=source == "labelled")
        if source != "labelled" and rng.random() < SHARPENED_SHARE:
            _sharpen(greys, rng)
        if not untouched:
            size, middle = np.array(greys[0].shape[::-1]), frames[len(frames) // 2]
            # Scene labels are unsure in thermal footage, and a stone set in the sky would contradict a real aircraft.
            groups = 0 if source == "labelled" else rng.poisson(size.prod() / PIXELS_PER_GROUND_GROUP)
            cast = actors.look_alikes(middle, frames[len(frames) // 2 + 2], groups, rng)
            # A thermal cut-out is a white blob. In daylight it would teach that far cars and roofs fly.
            thermal = source == "labelled" and colourless(backdrop.images[0])
            cutouts = [[one for one in kind if one.thermal == thermal] for kind in self.cutouts]
            count = rng.poisson(size.prod() / PIXELS_PER_AIRCRAFT)
            cast += [actors.aircraft(cutouts, middle, rng) for _ in range(count)]
            if thermal:
                cast += actors.hot_spots(truth[truth.certain[:, len(frames) // 2]].boxes[:, len(frames) // 2], rng)
            truth = Truth.join([truth, _perform(cast, frames, rng)])
        video = _encoded(
            _sensed(greys, rng, gentle=source == "labelled"), 16 if untouched else int(rng.integers(15, 29))
        )
        return Shot(video, [f.motion for f in frames], np.stack([f.scene for f in frames]), truth, source)

    def _backdrop(self, rng: np.random.Generator) -> tuple[str, backdrops.Backdrop]:
        footage = self.footage
        stock = (footage.labelled, footage.empty, footage.stills or self.ground_photographs, True)
        shares = np.array([share * bool(held) for share, held in zip(SOURCE_SHARES.values(), stock, strict=True)])
        source = str(rng.choice(list(SOURCE_SHARES), p=shares / shares.sum()))
        if source in ("labelled", "empty"):
            clips = footage.labelled if source == "labelled" else footage.empty
            weights = np.array([clip.recording.frames / clip.recording.fps for clip in clips]) ** 0.7
            return source, backdrops.from_clip(
                clips[rng.choice(len(clips), p=weights / weights.sum())], self.loose_boxes, rng
            )
        kinds = [paths for paths in (footage.stills, self.ground_photographs) if paths]
        paths = kinds[rng.integers(len(kinds))] if kinds else []
        photograph = paths[rng.integers(len(paths))] if paths else None
        if source == "photograph" and photograph:
            return source, backdrops.from_photograph(photograph, rng)
        return source, backdrops.from_world(photograph if rng.random() < 0.5 else None, rng)


def _perform(cast: list[actors.Actor], frames: list[StabilizedFrame], rng: np.random.Generator) -> Truth:
    """Paste the cast into the frames' grey images."""
    middle, chain = len(frames) // 2, [np.eye(3)]
    for stabilized in frames[1:]:
        chain.append(
            (stabilized.motion.homographies[0] if len(stabilized.motion.homographies) else np.eye(3)) @ chain[-1]
        )
    from_middle = np.array(chain) @ np.linalg.inv(chain[middle])
    times_s = [stabilized.frame.stamp_s - frames[middle].frame.stamp_s for stabilized in frames]
    shutter = rng.choice([0.0, 0.1, 0.4]) * min(1, 1 / (30 * times_s[middle + 1]))  # as a share of the frame period
    truth, size = Truth.blank(len(cast), len(frames)), np.array(frames[0].frame.grey.shape[::-1])
    for row, actor in enumerate(cast):
        path = np.array([actor.position(time_s, matrix) for time_s, matrix in zip(times_s, from_middle, strict=True)])
        smears = (np.gradient(path, axis=0) * shutter).clip(-8, 8)
        around = cv2.getRectSubPix(frames[middle].frame.grey, (24, 24), tuple(actor.place.clip(0, size - 1).tolist()))
        least_salience = MIN_SALIENCE + 1.2 * actor.length_px + around.std()
        own_step = path[middle + 1] - transform(from_middle[middle + 1], path[middle])
        on_ground = scene_at(frames[middle].scene, actor.place[None], tuple(size))[0, SKY] < 0.5
        if math.hypot(*own_step) < SPECK_PX_S * times_s[middle + 1]:
            hidden = on_ground and actor.length_px < SPECK_PX and not actor.in_sky
            least_salience *= math.inf if hidden else STILL_SALIENCE_FACTOR
        for column, stabilized in enumerate(frames):
            if rng.random() < actor.presence:
                sprite, linear = actor.look(times_s[column])
                box, salience = paste(
                    stabilized.frame.grey, sprite, path[column], linear, actor.blur_px, smears[column]
                )
                truth.boxes[row, column] = boxes_around(path[column], np.maximum(box, 1.5))
                truth.certain[row, column] = salience > least_salience
    flying, kinds = np.array([actor.flying for actor in cast], bool), np.array([actor.kind for actor in cast], int)
    return replace(truth, tight=truth.certain.copy(), flying=flying, kinds=kinds)


def _expose(greys: list[Array], rng: np.random.Generator, gentle: bool) -> None:
    """Give the frames another tone curve, in place. Real aircraft get a gentle one, or they might vanish."""
    curve = 255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.1 if gentle else 0.22) * rng.uniform(0.8, 1.12)
    if not gentle and rng.random() < 0.18:
        curve *= rng.uniform(1.1, 1.6)  # a burnt-out sky
    elif rng.random() < 0.04:
        curve = curve[::-1]
    for grey in greys:
        cv2.LUT(grey, np.rint(curve).clip(0, 255).astype(np.uint8), grey)


def _sharpen(greys: list[Array], rng: np.random.Generator) -> None:
    """Boost fine detail in place, as many cameras do. Twigs and grass then flicker at the least parallax."""
    gain, radius_px = rng.uniform(0.5, 2.5), rng.uniform(0.7, 1.6)
    for grey in greys:
        cv2.addWeighted(grey, 1 + gain, cv2.GaussianBlur(grey, (0, 0), radius_px), -gain, 0, grey)


def _sensed(greys: list[Array], rng: np.random.Generator, gentle: bool) -> list[Array]:
    """The frames through another lens and sensor: softness, drifting exposure and noise."""
    gains = np.exp(np.cumsum(rng.normal(0, rng.choice([0, 0.003, 0.015]), len(greys))))
    softness, grain = (0.0 if gentle else rng.choice([0, 0, 0, 0.6, 0.9])), rng.choice([0, 0, 1, 2 if gentle else 3.5])
    height, width = greys[0].shape
    speckle = rng.standard_normal((height + 32, width + 32), np.float32)
    sensed = []
    for grey, gain, (top, left) in zip(greys, gains, rng.integers(32, size=(len(greys), 2)), strict=True):
        grey = cv2.GaussianBlur(grey, (0, 0), softness) if softness else grey
        sensed.append(
            cv2.addWeighted(grey, gain, speckle[top : top + height, left : left + width], grain, 0, dtype=cv2.CV_8U)
        )
    return sensed


def _encoded(greys: list[Array], compression: int) -> bytes:
    """H.264, whose smearing and blocks are part of what the networks must see through."""
    codec = av.VideoCodecContext.create("libx264", "w")
    (codec.height, codec.width), codec.pix_fmt, codec.thread_count = greys[0].shape, "yuv420p", 1
    codec.options = {"crf": str(compression), "preset": "veryfast", "x264-params": "log-level=none:fps=30:force-cfr=1"}
    colourless, packets = np.full((codec.height // 2, codec.width), 128, np.uint8), []
    for number, grey in enumerate(greys):
        picture = av.VideoFrame.from_ndarray(np.vstack([grey, colourless]), "yuv420p")
        picture.pts = number
        packets += codec.encode(picture)
    return b"".join(bytes(packet) for packet in packets + codec.encode(None))
