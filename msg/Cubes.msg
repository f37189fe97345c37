# One frame's st-cubes. Each array has one row for each cube; stages/cube_layout.py describes patches and context.
std_msgs/Header header
CameraMotion motion
float64[] boxes             # x, y, w, h in source pixels
uint8[] patches
float32[] context
float64[] proposal_scores
float64[] velocities        # x, y in px/s against the stabilised background
int64[] leads               # equal on successive frames while the same place is followed
float64[] scores            # this and the next are empty until the classifier has filled them
float64[] class_scores      # drone, airplane, helicopter, bird
