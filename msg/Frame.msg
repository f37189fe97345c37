# One camera image, decoded once.
std_msgs/Header header          # the camera's
uint64 index                    # from 1
float64 stamp_s                 # the header's time, or the time of arrival if that is zero
string view                     # "looking", "blank" or "frozen"
sensor_msgs/Image grey
sensor_msgs/Image thumbnail     # small, BGR
sensor_msgs/Image visible       # small; 0 where the mask hides the view; empty without a mask
Lens lens
float64[] orientation           # 3x3 rotation from the camera's axes to the IMU's fixed ones; empty without an IMU
