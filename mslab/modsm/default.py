"""The method that runs when none is named."""

from mslab.modsm.paper import MODSM

DEFAULT = MODSM
