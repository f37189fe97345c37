# How the background moved into a frame from each recent one, so that any node may skip frames.
uint64 index
float64 stamp_s
uint32 width
uint32 height
string view
string model              # of the latest step: "homography", "similarity", "attitude" or "none"
float64 quality           # share of the view whose points agree with that step, 0 to 1
int64[] past_indices      # newest first; empty after a break in the video
float64[] past_ages_s
float64[] homographies    # 3x3 each, from that past frame to this one
Lens lens
float64[] orientation     # 3x3 rotation from the camera's axes to fixed ones; empty without a lens
float64 oriented_s        # for how long every turn of the camera has been measured
