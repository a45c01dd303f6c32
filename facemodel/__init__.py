"""From faces to a face space: reading, alignment, warping, PCA, CCA and completion.

Arrays have one row a face. In a picture x runs right and y down, and (0, 0) is the top-left pixel's centre.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
