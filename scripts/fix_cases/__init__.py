"""For each change that `onnxscope fix` makes, a family of small random models that it is meant for."""

from . import convolutions, decompositions, images, structure
from .case import Case

# By the id of the change. Text after a colon tells two families for one change apart.
FAMILIES = images.FAMILIES | convolutions.FAMILIES | decompositions.FAMILIES | structure.FAMILIES

__all__ = ["FAMILIES", "Case"]
