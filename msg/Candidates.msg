# One frame's detections, best first, with the weak ones and all else that the tracker needs. One row each.
std_msgs/Header header
CameraMotion motion
uint32 reported          # how many reach min_score, and so are also on `detections`
float64[] boxes          # x, y, w, h in source pixels
float64[] scores
float64[] class_scores   # drone, airplane, helicopter, bird
float64[] velocities     # x, y in px/s against the stabilised background
int64[] leads
uint8[] patches          # the object, centred
float64[] fields_px      # the side of the square that the patch shows
