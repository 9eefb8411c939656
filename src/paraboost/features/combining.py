"""Subsets and unions, which are put together from the features of whole sets and never extracted themselves."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.features.interface import FeatureSet

if TYPE_CHECKING:
    from paraboost.features.sets import FeatureSettings


class _Combination(FeatureSet):
    def __init__(self, name: str, members: list[FeatureSet]) -> None:
        super().__init__(name)
        self.members = members
        self.frames = members[0].frames
        self.shortest_seconds = max(member.shortest_seconds for member in members)
        self.acoustic = all(member.acoustic for member in members)
        self.default_augment = min(member.default_augment for member in members)
        self.width = sum(member.width for member in members)
        self.cpu_seconds = sum(member.cpu_seconds for member in members)
        self.memory_mb = sum(member.memory_mb for member in members)
        self.runs_users_code = any(member.runs_users_code for member in members)

    def _finest(self, rate: int) -> FeatureSet:
        """The member whose frames the others are put beside."""
        return min(self.members, key=lambda member: member.hop_seconds(rate))

    def hop_seconds(self, rate: int) -> float:
        return self._finest(rate).hop_seconds(rate)

    def first_centre_seconds(self, rate: int) -> float:
        return self._finest(rate).first_centre_seconds(rate)


class Subset(_Combination):
    """Some columns of one set, such as `compare/prosody`."""

    def __init__(self, name: str, whole: FeatureSet, subset: str) -> None:
        super().__init__(name, [whole])
        self.whole, self.subset, self.options = whole, subset, whole.options

    def words(self, settings: "FeatureSettings") -> str:
        return f"the {self.whole.subsets[self.subset]} among {self.whole.words(self.parts(settings)[0])}"

    def identify(self, settings: "FeatureSettings") -> str:
        return self.whole.identify(self.parts(settings)[0])

    def parts(self, settings: "FeatureSettings") -> "list[FeatureSettings]":
        return [replace(settings, name=self.whole.name)]

    def columns(self, part_names: list[list[str]]) -> list[tuple[slice | np.ndarray, list[str]]]:
        (names,) = part_names
        kept = self.whole.subset_columns(self.subset, names)
        return [(np.array(kept, np.intp), [names[column] for column in kept])]

    def own_options(self, by_set: dict[str, dict]) -> dict:
        return self.whole.own_options(by_set)


class Union(_Combination):
    """Several sets side by side, such as `egemaps+praat`."""

    def __init__(self, name: str, members: list[FeatureSet]) -> None:
        apart = "list them apart, as in [a, b]"
        if not all(member.from_audio for member in members):
            raise ParaboostError(f"features: {name!r} joins feature files to another set; {apart}")
        if len({member.frames for member in members}) > 1:
            raise ParaboostError(f"features: {name!r} joins frame features to features of whole clips; {apart}")
        if len({member.name for member in members}) < len(members):
            raise ParaboostError(f"features: {name!r} names a set twice; name each once")
        super().__init__(name, members)

    def _each(self, settings: "FeatureSettings") -> "list[tuple[FeatureSet, FeatureSettings]]":
        identities = settings.identity.split("+") if settings.identity else [""] * len(self.members)
        each = zip(self.members, settings.options["members"], identities, strict=True)
        return [
            (one, replace(settings, name=one.name, options=options, identity=identity))
            for one, options, identity in each
        ]

    def words(self, settings: "FeatureSettings") -> str:
        return ", together with ".join(member.words(part) for member, part in self._each(settings))

    def identify(self, settings: "FeatureSettings") -> str:
        identities = [member.identify(part) for member, part in self._each(settings)]
        return "+".join(identities) if any(identities) else ""

    def options_for_predicting(self, options: dict) -> dict:
        each = zip(self.members, options["members"], strict=True)
        return {"members": [member.options_for_predicting(chosen) for member, chosen in each]}

    def short_name(self, name: str) -> str:
        return "+".join(member.short_name(member.name) for member in self.members)

    def anchored(self, name: str, config_folder: Path) -> str:
        return "+".join(member.anchored(member.name, config_folder) for member in self.members)

    @property
    def portable_name(self) -> str:
        return "+".join(member.portable_name for member in self.members)

    def parts(self, settings: "FeatureSettings") -> "list[FeatureSettings]":
        return [member.parts(part)[0] for member, part in self._each(settings)]

    def columns(self, part_names: list[list[str]]) -> list[tuple[slice | np.ndarray, list[str]]]:
        """A name that two members share gets each member's own name before it."""
        taken = [member.columns([names])[0] for member, names in zip(self.members, part_names, strict=True)]
        uses = Counter(name for _, names in taken for name in names)
        return [
            (kept, [f"{member.short_name(member.name)}:{name}" if uses[name] > 1 else name for name in names])
            for member, (kept, names) in zip(self.members, taken, strict=True)
        ]

    def own_options(self, by_set: dict[str, dict]) -> dict:
        return {"members": [member.own_options(by_set) for member in self.members]}
