"""Gabriel graph classifiers of a few kilobytes, bit-exact from Python to FPGA."""

import lazy_loader

# The public names stand in __init__.pyi. Each loads its module on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"
