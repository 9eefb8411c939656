"""A task's corpora, read as one."""

from dataclasses import replace
from itertools import combinations

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import Event
from paraboost.corpus.sharing import shared_audio
from paraboost.corpus.spelling import merge_spellings
from paraboost.ingest.checked import CheckedCorpus
from paraboost.ingest.findings import Note
from paraboost.tasks.labels import Cells


class Joined:
    """The clips of several corpora, end to end. Their speakers are different people, whatever they are called."""

    def __init__(self, corpora: dict[str, CheckedCorpus]) -> None:
        self.corpora, self.several = corpora, len(corpora) > 1
        self.homes = [name for name, corpus in corpora.items() for _ in corpus.clips]
        self.clips = [
            replace(clip, speaker=self._within(name, clip.speaker), whole=self._within(name, clip.whole))
            if self.several
            else clip
            for name, corpus in corpora.items()
            for clip in corpus.clips
        ]

    @staticmethod
    def _within(corpus: str, name: str | None) -> str | None:
        return None if name is None else f"{corpus}/{name}"

    def column(self, name: str, key: str) -> Cells:
        """The cells of the column that the config's `key` names, with each value written in one way."""
        cells = self.as_written(name, key)
        return cells if self.several and name == "corpus" else merge_spellings(cells)

    def as_written(self, name: str, key: str) -> Cells:
        """The same, but `S` and `s` still differ."""
        cells: Cells = []
        for home, corpus in self.corpora.items():
            if self.several and name == "corpus":
                cells += [home] * len(corpus.clips)
            else:
                cells += corpus.column(name, f"{key}, in {home}" if self.several else key)
        return cells

    def events(self) -> list[list[Event] | None] | None:
        """None for a clip whose events are unknown, or in all if a corpus has none."""
        if any(corpus.events is None for corpus in self.corpora.values()):
            return None
        return [
            None if clip in corpus.unlabelled else own
            for corpus in self.corpora.values()
            for clip, own in enumerate(corpus.events or [])
        ]

    def notes(self) -> list[Note]:
        notes = []
        for name, corpus in self.corpora.items():
            place = f"{name}: " if self.several else ""
            notes += [
                replace(note, named=place + note.named, anonymous=place + note.anonymous) for note in corpus.notes
            ]
        return notes

    def refuse_shared_audio(self) -> None:
        for (name, corpus), (other_name, other) in combinations(self.corpora.items(), 2):
            if shared := shared_audio(corpus.clips, other.clips):
                raise ParaboostError(
                    f"the corpora {name} and {other_name} hold the same audio, so one cannot test what the other "
                    f"taught: {listing(shared)}; leave those recordings out of one of them"
                )
