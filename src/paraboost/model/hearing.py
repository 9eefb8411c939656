"""New clips as a model needs them: with their features, and with what is odd about them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from paraboost.audio.properties import measure_properties, properties_of
from paraboost.audio.spectra import RATE as PROPERTIES_RATE
from paraboost.core.errors import ParaboostError
from paraboost.core.users_code import UsersCode, names_users_code
from paraboost.features.computing import Extractor, as_listed, over_clips
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.features.versions import compute_versions
from paraboost.kernels.threads import available_cores
from paraboost.model.contents import Contents
from paraboost.model.familiarity import warning_for
from paraboost.model.queries import Messages, Query

SILENT = "digital silence, so there is no prediction"
NO_SPEECH = "no speech was found, so there is no prediction"
_USUAL_LONGEST_SECONDS = 30  # for a model of format 1, which does not know its training clips
_LONGER_BY_SECONDS = 10


@dataclass(frozen=True)
class Heard:
    query: Query
    seconds: float
    features: dict[str, np.ndarray]  # by the `repr` of the stored settings; none where there is nothing to hear
    warnings: tuple[str, ...] = ()
    unfamiliar: str = ""  # how it differs from the training clips

    @property
    def end(self) -> float:
        """Of the recording or segment that the user gave."""
        return self.query.cut_until or (self.query.source.start or 0) + self.seconds


class Listener:
    """Computes a model's features. `functions` are the user's own extractors that may be imported."""

    def __init__(self, model: Contents, functions: Sequence[str], messages: Messages) -> None:
        self._model, self._messages = model, messages
        self._extractors: dict[str, Extractor] = {}
        self._warnings: list[str] = []  # for every clip
        for stored, _ in model.feature_sets:
            settings, warnings = _usable_here(stored, functions)
            self._extractors[repr(stored)] = Extractor(settings)
            self._warnings += warnings
        self._parts = list({repr(part): part for one in self._extractors.values() for part in one.parts}.values())
        self._names_checked = False

    def hear(self, queries: Sequence[Query]) -> Iterator[Heard]:
        """Each query that can be read, in order."""
        audible, remarks = [query for query in queries if not query.empty], defaultdict(list)
        clips = over_clips(
            lambda index, samples: self._heard(audible[index], samples),
            [query.source for query in audible],
            self._parts,
            available_cores(),
            lambda path, remark: remarks[path].append(remark),
        )
        with closing(as_listed(clips, len(audible))) as results:
            for query in queries:
                heard = Heard(query, 0, {}, (NO_SPEECH,)) if query.empty else next(results)
                if isinstance(heard, ParaboostError):
                    self._messages.problems.append(str(heard))
                    continue
                if heard.features and not self._names_checked:
                    self._refuse_other_names()
                yield replace(heard, warnings=(*heard.warnings, *remarks[query.source.path]))

    def _heard(self, query: Query, samples: np.ndarray) -> Heard:
        parts, model = self._parts, self._model
        rate, seconds = parts[0].rate, len(samples) / parts[0].rate
        if len(samples) and not samples.any():
            return Heard(query, seconds, {}, (SILENT,))
        matrices = compute_versions(samples, parts, str(query.source))
        features = {
            key: extractor.assembly([matrices[parts.index(part)] for part in extractor.parts])
            for key, extractor in self._extractors.items()
        }
        unfamiliar = ""
        if model.familiarity:
            properties = properties_of(samples) if rate == PROPERTIES_RATE else measure_properties(query.source)
            unfamiliar = warning_for(model.familiarity, properties)
        return Heard(query, seconds, features, (*self._warnings, *_length_warnings(model, seconds)), unfamiliar)

    def _refuse_other_names(self) -> None:
        for stored, names in self._model.feature_sets:
            if self._extractors[repr(stored)].assembly.names != names:
                raise ParaboostError(f"{stored.name} no longer gives the features that the model learnt; restore it")
        self._names_checked = True


def _length_warnings(model: Contents, seconds: float) -> tuple[str, ...]:
    longest = model.study.longest_seconds or _USUAL_LONGEST_SECONDS
    if model.kind.by_frame or seconds <= max(2 * longest, longest + _LONGER_BY_SECONDS):
        return ()
    known = f"the longest training clip had {longest:.3g} s" if model.study.longest_seconds else "clips are short"
    return (f"one label for {seconds:.0f} s, where {known}; cut it up with --segment pauses",)


def _usable_here(stored: FeatureSettings, functions: Sequence[str]) -> tuple[FeatureSettings, list[str]]:
    """The stored settings as this machine resolves them, and warnings of what is no longer the same."""
    members = stored.name.split("+")
    for part in stored.parts():
        if feature_set(part.name).runs_users_code:
            if part.name not in members:
                raise ParaboostError(f"this model names the function {part.name!r} in a way that we never write")
            members[members.index(part.name)] = _allowed(part.name, functions)
    settings, warnings = replace(stored, name="+".join(members)).resolved(), []
    for then, now in zip(stored.parts(), settings.parts(), strict=True):
        if then.identity in ("", now.identity):
            continue
        if not feature_set(then.name).runs_users_code:
            raise ParaboostError(
                f"{then.name}: its weights are no longer those that the model was trained with ({then.identity}, and "
                f"now {now.identity}); restore them, or train the model again"
            )
        warnings.append(f"{then.name} has been edited since the model was trained")
    return replace(settings, options=feature_set(settings.name).options_for_predicting(settings.options)), warnings


def _allowed(name: str, functions: Sequence[str]) -> str:
    """A model file may come from anyone, so the function that it names runs only if the user names it too."""
    for given in functions:
        folder, _, short_name = given.rpartition("/")
        if short_name == name and names_users_code(short_name):
            return str(UsersCode.named(short_name).beside(Path(folder).expanduser()))
    raise ParaboostError(
        f"this model's features come from the function {name}, which is run only if you name it; "
        f"if you trust that code, add --extractor {name} (in Python, extractor={name!r})"
    )
