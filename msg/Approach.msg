# Where a track is and whether it will hit. NaN is unknown. Angles are from the camera's axis.
string threat                    # "unknown", "none", "caution" or "warning"
float64 growth_per_s             # of its apparent size; also its closing speed over its range
float64 time_to_collision_s      # NaN unless it is clearly closing, like the next three
float64 closest_approach_s
float64 closest_approach_spans   # the miss distance, in the target's own spans
float64 closest_approach_m
float64 azimuth_rad              # positive to the right
float64 elevation_rad            # positive upwards
float64 azimuth_rate_rad_s       # with the camera's own rotation removed
float64 elevation_rate_rad_s
float64 range_m
float64 range_min_m
float64 range_max_m
float64 span_m                   # the size that range_m rests on
