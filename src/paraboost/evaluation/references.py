"""The works that the methods may cite, as text and as BibTeX."""

import re
from typing import NamedTuple

from paraboost.core.latex import escaped
from paraboost.core.words import in_words


class Work(NamedTuple):
    authors: str  # as BibTeX takes them: "Family, G. and Family, G."
    year: int
    title: str
    venue: str  # a journal if there is a volume, otherwise proceedings
    pages: str = ""
    volume: str = ""
    doi: str = ""
    is_software: bool = False  # then `venue` says where it is found

    @property
    def key(self) -> str:
        family = re.sub(" [A-Z]$", "", self.authors.partition(",")[0])  # one has an initial
        return re.sub("[^a-z]", "", family.lower()) + str(self.year)

    def text(self) -> str:
        *first, last = self.authors.strip("{}").split(" and ")
        authors = f"{', '.join(first)} et al." if last == "others" else in_words([*first, last])
        place = ", ".join(filter(None, [f"{self.venue} {self.volume}".strip(), self.pages]))
        return f"{authors} ({self.year}). {self.title}. {place}." + (f" doi:{self.doi}" if self.doi else "")

    def bibtex(self) -> str:
        kind, venue = ("article", "journal") if self.volume else ("inproceedings", "booktitle")
        if self.is_software:
            kind, venue = "misc", "howpublished"
        fields = {
            "author": self.authors,
            "title": f"{{{escaped(self.title)}}}",  # the second braces keep its capitals
            venue: escaped(self.venue),
            "volume": self.volume,
            "pages": self.pages.replace("-", "--"),
            "year": str(self.year),
            "doi": self.doi,
        }
        return bibtex_entry(kind, self.key, fields)


def bibtex_entry(kind: str, key: str, fields: dict[str, str]) -> str:
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{key},\n{lines}}}\n"


# By the citation as a sentence gives it.
WORKS = {
    "Auer et al., 2002": Work(
        "Auer, P. and Cesa-Bianchi, N. and Freund, Y. and Schapire, R. E.",
        2002,
        "The nonstochastic multiarmed bandit problem",
        "SIAM Journal on Computing",
        "48-77",
        "32",
    ),
    "Boersma and Weenink, 2021": Work(
        "Boersma, P. and Weenink, D.",
        2021,
        "Praat: doing phonetics by computer [Computer program]",
        "Version 6.1.38, http://www.praat.org/",  # the one that Parselmouth holds
        is_software=True,
    ),
    "Burkhardt et al., 2005": Work(
        "Burkhardt, F. and Paeschke, A. and Rolfes, M. and Sendlmeier, W. F. and Weiss, B.",
        2005,
        "A database of German emotional speech",
        "Proc. Interspeech",
        "1517-1520",
    ),
    "Chawla et al., 2002": Work(
        "Chawla, N. V. and Bowyer, K. W. and Hall, L. O. and Kegelmeyer, W. P.",
        2002,
        "SMOTE: synthetic minority over-sampling technique",
        "Journal of Artificial Intelligence Research",
        "321-357",
        "16",
    ),
    "de Jong and Wempe, 2009": Work(
        "de Jong, N. H. and Wempe, T.",
        2009,
        "Praat script to detect syllable nuclei and measure speech rate automatically",
        "Behavior Research Methods",
        "385-390",
        "41",
        doi="10.3758/BRM.41.2.385",
    ),
    "Eyben et al., 2016": Work(
        "Eyben, F. and Scherer, K. R. and Schuller, B. W. and others",
        2016,
        "The Geneva Minimalistic Acoustic Parameter Set (GeMAPS) for voice research and affective computing",
        "IEEE Transactions on Affective Computing",
        "190-202",
        "7",
    ),
    "Friedman, 2001": Work(
        "Friedman, J. H.",
        2001,
        "Greedy function approximation: a gradient boosting machine",
        "Annals of Statistics",
        "1189-1232",
        "29",
    ),
    "Gosztolya et al., 2013": Work(
        "Gosztolya, G. and Busa-Fekete, R. and Tóth, L.",
        2013,
        "Detecting autism, emotions and social signals using AdaBoost",
        "Proc. Interspeech",
    ),
    "Holm, 1979": Work(
        "Holm, S.",
        1979,
        "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics",
        "65-70",
        "6",
    ),
    "Jadoul et al., 2018": Work(
        "Jadoul, Y. and Thompson, B. and de Boer, B.",
        2018,
        "Introducing Parselmouth: a Python interface to Praat",
        "Journal of Phonetics",
        "1-15",
        "71",
    ),
    "Livingstone and Russo, 2018": Work(
        "Livingstone, S. R. and Russo, F. A.",
        2018,
        "The Ryerson Audio-Visual Database of Emotional Speech and Song (RAVDESS): a dynamic, multimodal set of facial "
        "and vocal expressions in North American English",
        "PLoS ONE",
        "e0196391",
        "13",
    ),
    "Ma et al., 2024": Work(
        "Ma, Z. and Chen, M. and Zhang, H. and others",
        2024,
        "EmoBox: multilingual multi-corpus speech emotion recognition toolkit and benchmark",
        "Proc. Interspeech",
        "1580-1584",
    ),
    "Radford et al., 2023": Work(
        "Radford, A. and Kim, J. W. and Xu, T. and Brockman, G. and McLeavey, C. and Sutskever, I.",
        2023,
        "Robust speech recognition via large-scale weak supervision",
        "Proc. International Conference on Machine Learning",
    ),
    "Raju et al., 2018": Work(
        "Raju V, Vishnu Vidyadhara and Jain, Priyam and Gurugubelli, Krishna and Vuppala, Anil Kumar",
        2018,
        "Emotional Speech Classifier Systems: For Sensitive Assistance to support Disabled Individuals",
        "Proc. Workshop on Speech, Music and Mind",
        "6-10",
        doi="10.21437/SMM.2018-2",
    ),
    "Schapire and Singer, 1999": Work(
        "Schapire, R. E. and Singer, Y.",
        1999,
        "Improved boosting algorithms using confidence-rated predictions",
        "Machine Learning",
        "297-336",
        "37",
    ),
    "Schuller et al., 2013": Work(
        "Schuller, B. and Steidl, S. and Batliner, A. and others",
        2013,
        "The INTERSPEECH 2013 Computational Paralinguistics Challenge: social signals, conflict, emotion, autism",
        "Proc. Interspeech",
    ),
    "Schuller et al., 2018": Work(
        "Schuller, B. and Steidl, S. and Batliner, A. and others",
        2018,
        "The INTERSPEECH 2018 Computational Paralinguistics Challenge: atypical and self-assessed affect, crying and "
        "heart beats",
        "Proc. Interspeech",
    ),
    "Silero Team, 2024": Work(
        "{Silero Team}",
        2024,
        "Silero VAD: pre-trained enterprise-grade Voice Activity Detector (VAD), Number Detector and Language "
        "Classifier",
        "https://github.com/snakers4/silero-vad",
        is_software=True,
    ),
}
CITATION = re.compile("|".join(map(re.escape, WORKS)))


def cited(text: str) -> list[Work]:
    return [work for citation, work in WORKS.items() if citation in text]


def with_cite_commands(text: str) -> str:
    """The text as LaTeX, in which a bracket that holds nothing but known citations has become a `\\cite`."""

    def command(bracket: re.Match[str]) -> str:
        return rf"~\cite{{{','.join(WORKS[citation].key for citation in CITATION.findall(bracket[0]))}}}"

    return re.sub(rf" \((?:(?:{CITATION.pattern})(?:; )?)+\)", command, escaped(text))
