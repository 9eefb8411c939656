"""A task's corpora, read as one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from paraboost.core.errors import ParaboostError, listing
from paraboost.corpus.clips import Clip, ClipTable
from paraboost.corpus.findings import Note
from paraboost.corpus.sharing import shared_audio
from paraboost.corpus.spelling import Cells, merge_spellings


class Joined:
    """The clips of several corpora, end to end. Their speakers are different people, whatever they are called."""

    def __init__(self, corpora: dict[str, ClipTable]) -> None:
        self.corpora = corpora
        self.several = len(corpora) > 1
        self.clips = [self._within(name, clip) for name, corpus in corpora.items() for clip in corpus.clips]

    def _within(self, corpus: str, clip: Clip) -> Clip:
        if not self.several:
            return clip._replace(corpus=corpus)
        speaker, whole = (name and f"{corpus}/{name}" for name in (clip.speaker, clip.whole))
        return clip._replace(corpus=corpus, speaker=speaker, whole=whole)

    def notes(self, names: Sequence[str]) -> list[Note]:
        """Of these corpora."""
        notes = []
        for name in names:
            place = f"{name}: " if len(names) > 1 else ""
            for note in self.corpora[name].notes:
                notes.append(replace(note, named=place + note.named, anonymous=place + note.anonymous))
        return notes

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

    def refuse_shared_audio(self) -> None:
        for (name, corpus), (other_name, other) in combinations(self.corpora.items(), 2):
            if shared := shared_audio(corpus.clips, other.clips):
                raise ParaboostError(
                    f"the corpora {name} and {other_name} hold the same audio, so one cannot test what the other "
                    f"taught: {listing(shared)}; leave those recordings out of one of them"
                )
