"""What every package needs: the user-facing error, safe writes, tables, settings, seeds and progress."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
