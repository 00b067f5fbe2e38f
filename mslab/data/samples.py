"""Intel's sample clips (CC BY 4.0), downloaded on first use and checked against their hashes."""

from pathlib import Path

from mslab.errors import InputError

URL = (
    "https://github.com/intel-iot-devkit/sample-videos/raw/"
    "57978890822836f2b4743852f04f62fc511757e4/"
)
SAMPLES = {
    "car-detection": "d31e0ebf194cc16e50eea784e7c3b0b1bb7976a4fb9b3fec26cb92a6704cca34",
    "one-by-one-person-detection": (
        "a5964aa259099a482a8b360ffc2c57b5a30f84d5919236a4dad01f8e929ac07c"
    ),
}


def fetch_sample(name: str) -> Path:
    """The clip's file, in the user's cache or in the folder that ``MSLAB_CACHE`` names."""
    import pooch  # slow to import, and seldom needed

    file = f"{name}.mp4"
    cache = pooch.create(
        pooch.os_cache("mslab"), URL, registry={file: SAMPLES[name]}, env="MSLAB_CACHE"
    )
    try:
        return Path(cache.fetch(file))
    except (OSError, ValueError) as error:
        cause = "wrong checksum" if isinstance(error, ValueError) else type(error).__name__
        raise InputError(
            f"could not download {URL}{file} ({cause}): check the connection, "
            f"put the file in {cache.abspath} yourself, or use a generated scene such as 'walk'"
        ) from error
