"""`tracks` and the vehicle's state in; traffic, callouts, a heartbeat and obstacle sectors out to MAVROS."""

from __future__ import annotations

import math
import time

from mavros_msgs.msg import ADSBVehicle, CompanionProcessStatus, StatusText
from std_msgs.msg import Header

from flying_object_detector import msg

from ..avoidance import traffic
from ..datatypes import LOOKING, WARNING, Array, Track
from ..errors import InputError
from ..lens import mounting
from ..settings import AUTOPILOTS, BRIDGE
from .conversions import read, read_lens
from .health import ERROR, WARN
from .node import RESULTS, DetectorNode, run
from .obstacle_sender import ObstacleSender, Sight
from .vehicle_state import VehicleState

# PX4 takes about 20 reports a second, and has room for ten conflicts.
TRAFFIC_PERIOD_S, MAX_REPORTS = 0.25, 4
CALLOUT_PERIOD_S = 2.0
HEARTBEAT_PERIOD_S = 0.5

# MAVLink's values.
VALID_FIELDS = 1 | 2 | 4 | 8 | 16 | 128  # coordinates, altitude, heading, velocity, callsign, vertical velocity
GEOMETRIC_ALTITUDE = 1
EMITTERS = {"airplane": 1, "helicopter": 7, "drone": 14}
SEVERITY_WARNING = 4
STATE_ACTIVE, STATE_CRITICAL, OBSTACLE_AVOIDANCE = 4, 5, 196


class MavrosBridgeNode(DetectorNode):
    """Tells the autopilot only what is known and fresh."""

    def __init__(self) -> None:
        super().__init__(BRIDGE)
        if not self.settings.autopilot:
            raise InputError(f"the bridge needs the setting autopilot: {' or '.join(AUTOPILOTS)}")
        mavros = self.settings.mavros.rstrip("/")
        self._obstacles = ObstacleSender(self, self._sight) if self.settings.obstacles else None
        self._vehicle = VehicleState(self)
        self._traffic = self.create_publisher(ADSBVehicle, f"{mavros}/adsb/send", RESULTS)
        self._texts = self.create_publisher(StatusText, f"{mavros}/statustext/send", RESULTS)
        self._heartbeat = self.create_publisher(CompanionProcessStatus, f"{mavros}/companion_process/status", RESULTS)
        self._latest = msg.Tracks(state=msg.Tracks.STALE)
        self._tracks: list[Track] = []
        self._called_out: set[int] = set()
        self._heard_s = self._traffic_s = self._callout_s = -math.inf
        self.listen(msg.Tracks, "tracks", self._on_tracks)
        self.every(HEARTBEAT_PERIOD_S, self._beat)

    def _blindness(self) -> str | None:
        """Why the latest tracks say nothing of the present sky, if so."""
        if self._latest.state != LOOKING or time.monotonic() - self._heard_s > self.settings.stale_s:
            return f"the detector is {self._latest.state if self._latest.state != LOOKING else 'silent'}"
        if abs(self.now_s - self._latest.stamp_s) > self.settings.stale_s:
            return "the images' stamps are further than stale_s from this node's clock"
        return None

    def _on_tracks(self, message: msg.Tracks) -> msg.Tracks:
        self._tracks = [read(Track, track) for track in message.tracks]
        self._latest, self._heard_s = message, time.monotonic()
        if not self._blindness():
            threats = traffic.threats(self._tracks)
            self._call_out([track for track in threats if track.approach.threat == WARNING])
            if time.monotonic() - self._traffic_s >= TRAFFIC_PERIOD_S:
                self._report_traffic(threats)
        return message

    def _report_traffic(self, threats: list[Track]) -> None:
        try:
            if not self._latest.lens.width:
                raise InputError("there is no camera_info or hfov_deg, so no direction or range")
            own = self._vehicle.at(self._latest.stamp_s)
        except InputError as error:
            self.health.complain("traffic", ERROR, f"no traffic is sent: {error}")
            return
        for track in threats[:MAX_REPORTS]:
            report, self._traffic_s = traffic.traffic_report(track, own), time.monotonic()
            if report:
                self._traffic.publish(_adsb_vehicle(self._header(), report, track))
            else:
                self.health.complain(
                    "report",
                    WARN,
                    "a threat is not sent: its range or bearing rate is unknown, or its speed is past MAVLink's limit",
                )

    def _call_out(self, warnings: list[Track]) -> None:
        """Each new warning is called once. One that comes too soon after the last waits its turn."""
        self._called_out &= {track.id for track in warnings}
        new = next((track for track in warnings if track.id not in self._called_out), None)
        if new and time.monotonic() - self._callout_s >= CALLOUT_PERIOD_S:
            to_level = self._camera_to_level()
            text = traffic.callout(new, mounting(self.settings) if to_level is None else to_level)
            self._texts.publish(StatusText(header=self._header(), severity=SEVERITY_WARNING, text=text))
            self._called_out.add(new.id)
            self._callout_s = time.monotonic()

    def _beat(self) -> None:
        if blindness := self._blindness():
            self.health.complain("detector", ERROR, f"nothing is reported: {blindness}")
        state = STATE_CRITICAL if blindness else STATE_ACTIVE
        self._heartbeat.publish(
            CompanionProcessStatus(header=self._header(), state=state, component=OBSTACLE_AVOIDANCE)
        )

    def _sight(self) -> Sight | None:
        lens, to_level = read_lens(self._latest.lens), self._camera_to_level()
        return None if self._blindness() or not lens or to_level is None else Sight(self._tracks, lens, to_level)

    def _camera_to_level(self) -> Array | None:
        attitude = self._vehicle.attitudes.at(self._latest.stamp_s)
        return None if attitude is None else traffic.levelled(attitude) @ mounting(self.settings)

    def _header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg())


def _adsb_vehicle(header: Header, report: traffic.Report, track: Track) -> ADSBVehicle:
    return ADSBVehicle(
        header=header,
        icao_address=report.address,
        callsign=f"CAM{track.id % 100_000}",
        latitude=report.latitude_deg,
        longitude=report.longitude_deg,
        altitude=report.altitude_m,
        altitude_type=GEOMETRIC_ALTITUDE,
        heading=report.course_deg,
        hor_velocity=report.speed_m_s,
        ver_velocity=report.climb_m_s,
        emitter_type=EMITTERS.get(track.label, 0),
        flags=VALID_FIELDS,
    )


if __name__ == "__main__":
    run(MavrosBridgeNode)
