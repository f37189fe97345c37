"""Files in and out: video, image folders, labels, results and drawing."""
