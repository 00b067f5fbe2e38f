"""Finding moving objects in video, one readable function an equation."""

__version__ = "0.1.0"
