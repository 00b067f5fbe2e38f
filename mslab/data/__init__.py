"""Video in and out, ground truth, and generated scenes."""
