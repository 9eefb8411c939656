"""`module:function`: a user's own extractor, which takes samples and their rate and returns one clip's features."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.users_code import UsersCode
from paraboost.features.interface import FeatureSet

if TYPE_CHECKING:
    from paraboost.features.sets import FeatureSettings

_ONE_AT_A_TIME = threading.Lock()  # nothing says that a user's function is safe in threads
_RETURN = "return a vector of numbers, or a dict or Series of them"


class OwnFunction(FeatureSet):
    shortest_seconds = 0.01
    default_augment = 0
    width = 1000
    cpu_seconds = 0.05
    memory_mb = 2000
    safe_to_fork = False
    runs_users_code = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._users_code = UsersCode.named(name)
        self._loaded: dict[str, Callable[[np.ndarray, int], Any]] = {}  # both by the function's identity
        self._names: dict[str, list[str]] = {}

    def words(self, settings: "FeatureSettings") -> str:
        return f"the features of our own function {self.short_name(self.name)}"

    def identify(self, settings: "FeatureSettings") -> str:
        return self._users_code.digest("features")

    def short_name(self, name: str) -> str:
        return self._users_code.short_name

    def anchored(self, name: str, config_folder: Path) -> str:
        return str(self._users_code.beside(config_folder))

    @property
    def portable_name(self) -> str:
        return self._users_code.short_name

    def names(self, settings: "FeatureSettings") -> list[str]:
        """These are known once a clip has been computed."""
        return self._names[settings.identity]

    def compute(self, samples: np.ndarray, settings: "FeatureSettings") -> np.ndarray:
        with _ONE_AT_A_TIME:
            if settings.identity not in self._loaded:
                self._loaded[settings.identity] = self._users_code.load("features")
            try:
                returned = self._loaded[settings.identity](samples.copy(), settings.rate)
            except MemoryError:
                raise
            except (Exception, SystemExit) as error:
                raise self._error(f"failed with {self._users_code.failure(error)}; mend the function") from None
            found = self._by_name(returned)
            names = self._names.setdefault(settings.identity, list(found))
        if found.keys() != set(names):
            raise self._error(
                f"gave other features than for an earlier clip ({listing(sorted(found.keys() ^ set(names)))}); "
                "return the same ones for every clip, with NaN for one that is missing"
            )
        return np.array([[found[name] for name in names]], np.float32)

    def _by_name(self, returned: Any) -> dict[str, np.float32]:
        if returned is None:
            raise self._error(f"returned nothing; {_RETURN}")
        given = list(returned.values()) if isinstance(returned, Mapping) else returned
        try:
            with np.errstate(over="ignore"):
                values = np.atleast_1d(np.squeeze(np.asarray(given, np.float32)))
        except (TypeError, ValueError, RuntimeError) as error:
            raise self._error(f"returned something other than numbers ({error}); {_RETURN}") from None
        if hasattr(returned, "keys"):
            names = [str(key) for key in returned.keys()]  # noqa: SIM118 (iterating a Series gives its values)
        else:
            names = [f"{self._users_code.attribute}[{column}]" for column in range(values.size)]
        if values.shape != (len(names),) or not names:
            raise self._error(f"returned values of shape {values.shape}; {_RETURN}, with one value a feature")
        if len(set(names)) < len(names):
            raise self._error("gave two features the same name; give each its own")
        return dict(zip(names, np.where(np.isfinite(values), values, np.float32(np.nan)), strict=True))

    def _error(self, problem: str) -> ParaboostError:
        return ParaboostError(f"{self.short_name(self.name)} {problem}")
