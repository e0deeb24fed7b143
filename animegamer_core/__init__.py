"""AnimeGamer without a host: the nodes and the command line are both thin layers over this."""

from .errors import AnimeGamerError

__version__ = "0.2.0"
__all__ = ["AnimeGamerError", "__version__"]
