"""A self-contained HTML page that shows where a detector goes wrong."""

from __future__ import annotations

import base64
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from html import escape
from itertools import pairwise

import cv2
import numpy as np

from ..datatypes import CLASSES, SKY, UNKNOWN, Array
from ..geometry import centres_of, distances, long_sides
from ..io.drawing import magnified
from ..settings import Settings
from ..stages.frame_buffer import thumbnail_of
from ..stages.scene_labeller import SceneLabeller, scene_at
from ..workers import cores
from . import metrics
from .charts import line_chart, table
from .clips import ScoredClip
from .matching import FALSE, rows_by

SIZE_EDGES_PX = (0, 8, 12, 16, 24, 32, 64, np.inf)
GALLERY, GALLERY_PER_CLIP, TILE_PX = 24, 6, 150
SAME_ERROR_FRAMES, SAME_ERROR_PX = 30, 60  # one long error would otherwise fill the gallery
STYLE = """body{font:15px system-ui,sans-serif;max-width:1020px;margin:2em auto;padding:0 1em;background:#fff}
table{border-collapse:collapse;margin:0 2em 1em 0;display:inline-table;vertical-align:top}
td,th{border-bottom:1px solid #ddd;padding:3px 12px;text-align:right}td:first-child,th:first-child{text-align:left}
figure{display:inline-block;margin:4px;width:150px;font-size:12px;vertical-align:top;overflow-wrap:anywhere}"""


@dataclass(frozen=True)
class _Error:
    clip: ScoredClip
    frame: int
    box: Array
    score: float


def html_report(clips: list[ScoredClip], title: str) -> str:
    """The whole page."""
    ranking, frames = metrics.centre_ranking(clips), sum(clip.frames for clip in clips)
    taken = ranking.within(metrics.FALSE_PER_FRAME * frames)
    threshold = ranking.scores[taken - 1] if taken else np.inf
    best = [_best_scores(clip) for clip in clips]
    parts = [f"<h1>{escape(title)}</h1>", table(("Figure", "Value"), list(metrics.figures(clips).items()))]
    if ranking.labels:
        parts += ["<h2>Curves</h2>", _curves(ranking, metrics.overlap_ranking(clips), frames)]
        parts.append(
            f"<h2>Recall</h2><p>At {metrics.FALSE_PER_FRAME} false alarms a frame, a score of {threshold:.3f}."
        )
        parts += [" Sky and ground are as the scene labeller sees them.</p>", _recall_tables(clips, best, threshold)]
        parts += ["<h2>Class confusion</h2>", _confusion(clips)]
        misses = [
            _Error(clip, int(clip.labels.frames[row]), clip.labels.boxes[row], max(scores[row], 0))
            for clip, scores in zip(clips, best, strict=True)
            for row in np.flatnonzero((scores < threshold) & (clip.labels.scores > 0))
        ]
        parts += ["<h2>Worst misses</h2>", _gallery(sorted(misses, key=lambda miss: (miss.score, -miss.box[2:].max())))]
    alarms = [
        _Error(clip, int(clip.results.frames[row]), clip.results.boxes[row], clip.results.scores[row])
        for clip in clips
        for row in np.flatnonzero(clip.outcomes == FALSE)
    ]
    parts += ["<h2>Worst false alarms</h2>", _gallery(sorted(alarms, key=lambda alarm: -alarm.score))]
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{STYLE}</style>'
    return f'<!doctype html><html lang="en"><head>{head}</head><body>{"".join(parts)}</body></html>\n'


def _best_scores(clip: ScoredClip) -> Array:
    """The score of the result that found each label, or minus infinity."""
    scores, hit = np.full(len(clip.labels), -np.inf), clip.outcomes >= 0
    scores[clip.outcomes[hit]] = clip.results.scores[hit]
    return scores


def _curves(centre: metrics.Ranking, overlap: metrics.Ranking, frames: int) -> str:
    rankings = {"centre in the box": centre, "50% overlap": overlap}
    precision = {name: (ranking.recall, ranking.precision) for name, ranking in rankings.items()}
    misses = {
        name: ((np.log10(ranking.false_alarms.clip(1e-3) / frames) + 3) / 4, 1 - ranking.recall)
        for name, ranking in rankings.items()
    }
    return line_chart(precision, "Recall", ("0", "0.25", "0.5", "0.75", "1"), "Precision") + line_chart(
        misses, "False alarms per frame", ("0.001", "0.01", "0.1", "1", "10"), "Miss rate"
    )


def _recall_tables(clips: list[ScoredClip], best: list[Array], threshold: float) -> str:
    labeller, counts = SceneLabeller(Settings()), np.concatenate([clip.labels.scores > 0 for clip in clips])
    found = np.concatenate(best)[counts] >= threshold
    lengths = np.concatenate([long_sides(clip.labels.boxes) for clip in clips])[counts]
    sky = np.concatenate([_against_sky(clip, labeller) for clip in clips])[counts]
    sizes = {
        f"{low} to {high} px" if high < np.inf else f"{low} px and up": (lengths >= low) & (lengths < high)
        for low, high in pairwise(SIZE_EDGES_PX)
    }
    return "".join(
        table(
            (title, "Labels", "Recall"),
            [(name, rows.sum(), f"{found[rows].mean():.3f}") for name, rows in groups.items() if rows.any()],
        )
        for title, groups in (("Size", sizes), ("Background", {"sky": sky, "ground": ~sky}))
    )


def _against_sky(clip: ScoredClip, labeller: SceneLabeller) -> Array:
    sky, rows_in = np.zeros(len(clip.labels), bool), rows_by(clip.labels.frames)
    for frame, (image, _) in enumerate(clip.recording if rows_in else (), 1):
        if frame in rows_in:
            centres = centres_of(clip.labels.boxes[rows_in[frame]])
            sky[rows_in[frame]] = scene_at(labeller(thumbnail_of(image)), centres, image.shape[1::-1])[:, SKY] > 0.5
    return sky


def _confusion(clips: list[ScoredClip]) -> str:
    confusion, columns = metrics.class_confusion(clips), (*CLASSES, UNKNOWN)
    if not confusion:
        return "<p>None: this needs labels with classes, and tracks with the .json files that detect writes.</p>"
    rows = [(label, *(confusion[label, column] for column in columns)) for label in CLASSES]
    return f"<p>Tracks of {metrics.MIN_CLASSED_TRACK_PX} px and up.</p>" + table(("Label \\ track", *columns), rows)


def _gallery(errors: list[_Error]) -> str:
    shown: list[_Error] = []
    for error in errors:
        own = [other for other in shown if other.clip is error.clip]
        recent = np.array([other.box for other in own if abs(other.frame - error.frame) < SAME_ERROR_FRAMES])
        repeats = len(recent) and distances(centres_of(recent), centres_of(error.box[None])).min() < SAME_ERROR_PX
        if len(own) < GALLERY_PER_CLIP and not repeats:
            shown.append(error)
        if len(shown) == GALLERY:
            break
    with ThreadPoolExecutor(cores()) as threads:  # each tile waits for a seek
        return "".join(threads.map(_tile, shown)) or "<p>None.</p>"


def _tile(error: _Error) -> str:
    caption = escape(f"{error.clip.recording.name}, frame {error.frame}, score {error.score:.2f}")
    picture = ""
    for image, _ in error.clip.recording.starting_at(error.frame - 1):
        jpeg = cv2.imencode(".jpg", magnified(image, error.box, TILE_PX, (0, 220, 255)))[1].tobytes()
        picture = f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
        break
    return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"
