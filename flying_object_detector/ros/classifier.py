"""Node 4: `cubes` in; `scored_cubes` out."""

from __future__ import annotations

from flying_object_detector import msg

from ..datatypes import CameraMotion, Cubes
from ..settings import CLASSIFIER
from ..stages.classifier import Classifier
from .conversions import fill, read
from .node import NEWEST, DetectorNode, run


class ClassifierNode(DetectorNode):
    """Scores each cube."""

    def __init__(self) -> None:
        super().__init__(CLASSIFIER)
        self._classify = Classifier(self.settings)
        self._output = self.create_publisher(msg.Cubes, "scored_cubes", NEWEST)
        self.listen(msg.Cubes, "cubes", self._process)

    def _process(self, message: msg.Cubes) -> msg.CameraMotion:
        scored = self._classify(read(Cubes, message), read(CameraMotion, message.motion))
        self._output.publish(fill(msg.Cubes(header=message.header, motion=message.motion), scored))
        return message.motion


if __name__ == "__main__":
    run(ClassifierNode, sends_images=True)
