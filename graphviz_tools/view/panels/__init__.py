"""The Python side of each part of the view. Importing a module registers its commands, queries and state."""

from . import canvas as canvas
from . import cursor as cursor
