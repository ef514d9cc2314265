"""Less garbage collection, for processes that are ours alone."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def collect_rarely() -> None:
    """Imports and vocabularies make many lasting objects. Searching them slows a start, and an exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
