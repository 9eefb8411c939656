"""New clips as a model needs them: with their features, and with what is odd about them."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from paraboost.audio.decoding import prepare_samples
from paraboost.audio.properties import properties_of
from paraboost.audio.spectra import RATE as PROPERTIES_RATE
from paraboost.core.clips import NamedSource
from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import Source
from paraboost.core.users_code import UsersCode, names_users_code
from paraboost.features.computing import Extractor, as_listed, over_clips
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.features.versions import compute_versions
from paraboost.kernels.threads import available_cores
from paraboost.model.contents import Contents
from paraboost.model.familiarity import warning_for
from paraboost.model.queries import Messages, Query, Speakers, as_queries, with_covariates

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


def hear_audio(
    model: Contents, queries: Sequence[Query], functions: Sequence[str], messages: Messages
) -> Iterator[Heard]:
    """Each query that can be read, in order. `functions` are the user's own extractors that may be imported."""
    extractors, shared_warnings = {}, []
    for stored, _ in model.feature_sets:
        settings, warnings = _usable_here(stored, functions)
        extractors[repr(stored)] = Extractor(settings)
        shared_warnings += warnings
    return _heard(model, queries, extractors, tuple(dict.fromkeys(shared_warnings)), messages)


def _heard(
    model: Contents,
    queries: Sequence[Query],
    extractors: dict[str, Extractor],
    shared_warnings: tuple[str, ...],
    messages: Messages,
) -> Iterator[Heard]:
    parts = list({repr(part): part for extractor in extractors.values() for part in extractor.parts}.values())
    audible = [query for query in queries if not query.empty]

    def hear(index: int, samples: np.ndarray) -> Heard:
        query, seconds = audible[index], len(samples) / parts[0].rate
        if len(samples) and not samples.any():
            return Heard(query, seconds, {}, (SILENT,))
        matrices = compute_versions(samples, parts, str(query.source))
        features = {
            key: extractor.assembly([matrices[parts.index(part)] for part in extractor.parts])
            for key, extractor in extractors.items()
        }
        warnings = shared_warnings + _length_warnings(model, seconds)
        return Heard(query, seconds, features, warnings, _unfamiliar(model, samples, parts[0].rate))

    remarks: dict[Path, list[str]] = {}

    def note(path: Path, remark: str) -> None:
        remarks.setdefault(path, []).append(remark)

    clips = over_clips(hear, [query.source for query in audible], parts, available_cores(), note)
    results, checked = as_listed(clips, len(audible)), False
    for query in queries:
        heard = Heard(query, 0, {}, (NO_SPEECH,)) if query.empty else next(results)
        if isinstance(heard, ParaboostError):
            messages.problems.append(str(heard))
            continue
        if heard.features and not checked:
            _refuse_other_names(model, extractors)
            checked = True
        yield replace(heard, warnings=(*heard.warnings, *remarks.get(query.source.path, ())))
    next(results, None)  # lets the workers and the progress bar end


def _unfamiliar(model: Contents, samples: np.ndarray, rate: int) -> str:
    if not model.familiarity:
        return ""
    at_their_rate = samples if rate == PROPERTIES_RATE else prepare_samples(samples, rate, PROPERTIES_RATE)
    return warning_for(model.familiarity, properties_of(at_their_rate))


def _length_warnings(model: Contents, seconds: float) -> tuple[str, ...]:
    longest = model.study.longest_seconds or _USUAL_LONGEST_SECONDS
    if model.kind.by_frame or seconds <= max(2 * longest, longest + _LONGER_BY_SECONDS):
        return ()
    known = f"the longest training clip had {longest:.3g} s" if model.study.longest_seconds else "clips are short"
    return (f"one label for {seconds:.0f} s, where {known}; cut it up with --segment pauses",)


def _refuse_other_names(model: Contents, extractors: dict[str, Extractor]) -> None:
    for stored, names in model.feature_sets:
        if extractors[repr(stored)].assembly.names != names:
            raise ParaboostError(f"{stored.name} no longer gives the features that the model learnt; restore it")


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
    return settings, warnings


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


def hear_feature_files(model: Contents, items: Sequence[Any], speakers: Speakers) -> list[Heard]:
    """For a model of `features: files`: the clips of these files."""
    from paraboost.corpus.formats.feature_files import SUFFIXES, file_features
    from paraboost.corpus.reading import read_corpus
    from paraboost.corpus.settings import Corpus

    if len(model.feature_sets) > 1:
        raise ParaboostError("this model combines features from files and from audio; train it on one of the two")
    ((features, learnt),) = model.feature_sets
    paths = [Path(item).absolute() for item in items]
    if others := [path for path in paths if not path.is_dir() and path.suffix.lower() not in SUFFIXES]:
        raise ParaboostError(f"{listing(others)}: this model learnt from feature files; give ARFF, CSV or Parquet")
    settings = Corpus.model_validate({"feature_files": paths, "allow_shared_speakers": True})
    with tempfile.TemporaryDirectory() as cache:
        corpus, problems = read_corpus(settings, Path(cache), None, available_cores())
        raise_all(problems)
        assert corpus is not None
        names, rows = file_features(settings, Path(cache))
        columns = {name: column for column, name in enumerate(names)}
        if absent := [name for name in learnt if name not in columns]:
            raise ParaboostError(f"{listing(paths)}: the model needs the features {listing(absent)}; add them")
        order = [columns[name] for name in learnt]
        sources = [NamedSource(clip.name, clip.source or Source(Path()), clip.speaker) for clip in corpus.clips]
        table = SimpleNamespace(column=lambda name: corpus.column(name, "covariates"))
        queries = with_covariates(as_queries(sources, speakers), model.study.covariates, table)
        return [
            Heard(query, clip.seconds, {repr(features): rows[clip][:, order]})
            for query, clip in zip(queries, corpus.clips, strict=True)
        ]
