# A starting point for params_file:= and --settings. docs/settings.md lists every setting.
/**:
  ros__parameters:
    min_score: 0.5
    # For angles and range when the camera publishes no calibration. 0 means unknown.
    hfov_deg: 0.0
    # The camera's mounting, for an IMU or an autopilot.
    mount_yaw_deg: 0.0
    mount_pitch_deg: 0.0
    mount_roll_deg: 0.0
    # The span of the drones that you expect, for a tighter range. 0 means any.
    drone_size_m: 0.0
