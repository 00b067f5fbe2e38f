import pytest

import mslab


@pytest.fixture(scope="session")
def clip():
    """Fifteen small frames: people enter at the seventh."""
    return mslab.open_video(mslab.make_scene("walk", length=150, size=(30, 40)), step=10)


@pytest.fixture(scope="session")
def quick():
    """MODSM, cheap enough to run many times."""
    return mslab.MODSM.replace(
        training=6, rank=1, saliency=lambda image: image[..., 0], solver=mslab.exact_cut
    )
