# A confirmed object.
uint64 id
float64[] box            # x, y, w, h in source pixels; x, y is the top-left corner
float64 score
string label             # "drone", "airplane", "helicopter", "bird" or "unknown"; "vehicle" under the method ground_movers
float64[] class_scores   # its votes for the first four; all 0 for a speck
float64[] velocity       # x, y in px/s against the stabilised background
float64 age_s
float64 unseen_s         # 0 when detected in this frame; otherwise the box is a prediction
int32 detection          # its row in this frame's candidates, or -1 while coasting
Approach approach
