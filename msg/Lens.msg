# The calibration in use, for images of this size. A width of 0 means that there is none.
uint32 width
uint32 height
float64[] matrix       # 3x3, row by row
float64[] distortion   # empty for none
bool fisheye           # the distortion is equidistant, not plumb_bob or rational
