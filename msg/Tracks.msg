# One frame's confirmed tracks. No tracks mean a clear sky only while state is LOOKING.
string LOOKING="looking"
string BLANK="blank"      # the image is black or featureless
string FROZEN="frozen"    # the camera repeats one image
string STALE="stale"      # no frames are arriving; sent twice a second, with the present time and index 0

std_msgs/Header header    # the camera's
uint64 index
float64 stamp_s           # the header's time, or the time of arrival if that is zero
string state
Lens lens
Track[] tracks
