"""The dialects, one in each folder here. Importing this makes them known to loading."""

import importlib
import pkgutil

from ..core.loading import register

for _folder in pkgutil.iter_modules(__path__):
    if _folder.ispkg:
        register(importlib.import_module(f"{__name__}.{_folder.name}").DIALECT)
