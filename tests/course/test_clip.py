import numpy as np
import pytest

from mslab import course
from mslab.data.scenes import make_scene
from mslab.errors import InputError


def test_a_clip_is_bounded_and_its_truth_stays_with_its_frames():
    scene = make_scene("busy-start", length=60, size=(60, 80))
    clip = course.load(scene, start=5, stride=3, length=14, pixels=30 * 40)
    assert clip.frames.shape == (14, 30, 40, 3)
    assert clip.counts(scene.masks[5::3][:14]).f1 > 0.85 > clip.counts(scene.masks[:14]).f1
    assert clip.scored("a", {3: clip.truth[3]}) == "a: F₁ = 1.00"


def test_a_short_grey_clip_keeps_its_frames_and_has_no_scores():
    video = np.zeros((13, 20, 16), np.uint8)
    video[7, 5:12, 5:12] = 200
    clip = course.load(video, stride=4)
    assert clip.frames.shape == (13, 20, 16, 3) and clip.focus == 7
    assert clip.scored("a", video > 0) == "a"
    assert (clip.alarms(video[7] > 0, 7, "").pixels[8, 8] == 255).all()
    with pytest.raises(InputError, match="5 frames"):
        course.load(video[:5])


@pytest.mark.slow
def test_a_clip_reaches_a_benchmarks_only_labelled_frame(data):
    clip = course.load(data / "wallflower" / "WavingTrees", length=60)
    assert len(clip) <= 60 and clip.labelled == [clip.focus] == [len(clip) - 1]
