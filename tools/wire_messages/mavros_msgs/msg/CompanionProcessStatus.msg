std_msgs/Header header
uint8 state
uint8 component
