"""Settings as ROS parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import fields

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..errors import InputError
from ..io.settings_file import ROS_OWN
from ..settings import Settings


class Parameters:
    """Declares the settings that a node reads, and keeps them valid.

    One file may serve every node, so a setting meant for another is checked and then dropped. Any other name
    is a mistake. The node must have been made to declare parameters from its overrides.
    """

    def __init__(self, node: Node, roles: Sequence[str], on_change: Callable[[Settings], None]) -> None:
        given = {name: parameter.value for name, parameter in node.get_parameters_by_prefix("").items()}
        given = {name: value for name, value in given.items() if not name.startswith(ROS_OWN)}
        self.settings, self._on_change = Settings().updated(given), on_change
        for name in given:
            node.undeclare_parameter(name)
        for declared in fields(Settings):
            about = declared.metadata
            if set(about["nodes"]) & set(roles):
                descriptor = ParameterDescriptor(
                    description=about["meaning"],
                    additional_constraints="from {:g} to {:g}".format(*about["limits"])
                    if about["limits"]
                    else " or ".join(about["choices"]),
                    read_only=not about["live"],
                    dynamic_typing=True,  # people write 1 for 1.0
                )
                node.declare_parameter(
                    declared.name, getattr(self.settings, declared.name), descriptor, ignore_override=True
                )
        node.add_on_set_parameters_callback(self._set)

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self.settings = self.settings.updated(
                {p.name: p.value for p in parameters if not p.name.startswith(ROS_OWN)}
            )
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._on_change(self.settings)
        return SetParametersResult(successful=True)
