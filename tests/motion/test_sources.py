import numpy as np

import mslab
from mslab.motion import SC, combined_saliency, motion_saliency


def two_boxes(t):
    """A red box that never moves, and a blue one that slides."""
    image = np.full((48, 64, 3), 0.5, np.float32)
    image[8:20, 26:38] = (0.9, 0.1, 0.1)
    image[28:40, 8 + 2 * t : 20 + 2 * t] = (0.1, 0.1, 0.9)
    return image


def last_map(source):
    method = mslab.ASMO.replace(saliency=source, solver=mslab.exact_cut, training=6)
    *_, last = mslab.Detector(method).run(map(two_boxes, range(12)))
    return last.saliency


def test_the_combination_ranks_moving_over_still_over_background():
    still, moving, wall = np.s_[10:18, 28:36], np.s_[30:38, 32:40], np.s_[:, 54:]
    by_look, by_motion, both = map(last_map, (mslab.rbd, motion_saliency, combined_saliency))
    assert by_look[still].mean() > 0.6 and by_motion[still].mean() < 0.1
    assert both[moving].mean() > 0.7 and 0.3 < both[still].mean() < 0.6 and both[wall].max() < 0.1


def test_the_combination_takes_another_motion_method():
    def paper(image, memory):
        return combined_saliency(image, memory, SC)

    assert np.abs(last_map(paper) - last_map(combined_saliency)).max() > 0.1
