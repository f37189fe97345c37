# A frame with the camera's motion and a coarse map of the scene.
std_msgs/Header header
CameraMotion motion
Frame frame
sensor_msgs/Image scene   # 8UC8: shares of sky, tree, grass, road, building, water, land and object, 0 to 255
