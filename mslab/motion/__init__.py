"""The SC paper: dynamic textures, controllability, and maps of salient motion."""
