import re
import shutil
import subprocess
from pathlib import Path

import pytest
from simulated_studies import (
    edited,
    simulate,
    system,
    with_covariates,
)

import paraboost
from paraboost.evaluation import references
from paraboost.evaluation.methods import methods, write_methods
from paraboost.learners.samplers import SAMPLERS
from paraboost.learners.table import LEARNERS
from paraboost.training.settings import CorpusFacts

ANY_CITATION = re.compile(r"(?:de )?[A-Z][\wé]+(?: et al\.| and [A-Z][\w-]+)?, (?:19|20)\d\d(?=[);\"])")


def text_of(scores, variants=()):
    return " ".join(methods(scores, variants))


def unsaid(phrases, text):
    return [phrase for phrase in phrases if phrase not in text]


def test_methods_say_what_ran_and_cite_only_that(tmp_path):
    tree = system(
        "tree",
        resample="smote",
        top_k=50,
        models=7,
        features="mfcc",
        prepare="trim+level",
        augment=2,
        options={"leaves": 16, "search": "exp3p", "arms": 3, "iterations": 250},
    )
    scores = simulate(classes=("joy", "fear"), systems={"tree": tree}, folds=12, protocol="speaker", seed=5)
    scores = edited(scores, corpora={"emodb": CorpusFacts(22050, "emodb", "Burkhardt et al., 2005")})
    written = write_methods(scores, tmp_path)
    text = " ".join(written[0])
    data = ["emodb (Burkhardt et al., 2005)", "144 clips of 12 speakers", "22.05 kHz", "joy", "leave-one-speaker-out"]
    learner = ["16 leaves", "250 rounds", "EXP3.P", "7 differently", "top 50", "SMOTE", "active level", "2 degraded"]
    assert unsaid([*data, *learner, "shared no speaker", "seed 5", paraboost.__version__], text) == []
    assert "SVM" not in text
    cited = ["Auer", "Burkhardt", "Chawla", "Gosztolya", "Schapire"]
    assert [line.partition(",")[0] for line in written[1]] == cited
    keys = re.findall(r"@\w+\{(\w+),", (tmp_path / "references.bib").read_text(encoding="utf-8"))
    commands = re.findall(r"\\cite\{(.*?)\}", (tmp_path / "methods.tex").read_text(encoding="utf-8"))
    assert set(",".join(commands).split(",")) == set(keys)


def test_a_setting_of_some_systems_is_not_claimed_for_all():
    systems = {"a": system("svm", normalise="speaker"), "b": system("svm")}
    assert "In some systems, features were standardised" in text_of(simulate(systems=systems))
    assert "In some systems" not in text_of(simulate(systems={"a": systems["a"]}))


def test_the_methods_say_that_the_svm_had_no_copies():
    text = text_of(simulate(systems={"svm": system("svm"), "stump": system("stump", augment=3)}))
    assert "3 degraded" in text and "The SVM, as the baseline, learnt from the clean clips alone." in text
    assert "In some systems" not in text


def test_splits_and_the_speech_detector_are_credited_to_their_makers(tmp_path):
    for protocol in ("partition", "column"):
        assert "corpus's own" not in text_of(simulate(protocol=protocol))
    scores = simulate(folds=6, protocol="emobox")
    scores = edited(scores, corpora={"ravdess": CorpusFacts(16000, segment="pauses")})
    written = write_methods(scores, tmp_path)
    assert unsaid(["folds of EmoBox (Ma et al., 2024)", "Silero VAD"], written[0][0]) == []
    assert any(line.startswith("Silero Team (2024). Silero VAD") for line in written[1])
    assert "@misc{sileroteam2024," in (tmp_path / "references.bib").read_text(encoding="utf-8")


def test_a_clinical_design_is_described():
    scores = with_covariates(1, 2, unit="speaker", labels={"sensitivity": 0.9})
    text = text_of(scores, [edited(scores, purpose="repeat")] * 2)
    assert unsaid(["age and sex", "sensitivity of 90%", "one decision", "positive class was b", "3 times"], text) == []


def test_speakers_are_called_apart_only_if_they_are():
    scores = simulate()
    for speaker in (None, "one"):
        assert "may have shared speakers" in text_of(
            edited(scores, lambda _, clip, speaker=speaker: clip._replace(speaker=speaker))
        )


def test_scoring_a_saved_model_claims_no_training():
    assert not re.search("trained|development", text_of(simulate().tested_alone()))


def test_every_citation_in_the_package_has_its_reference():
    """In the words of learners and samplers, and in any string of a feature set or a built-in corpus."""
    systems = {name: system(name) for name in LEARNERS}
    systems |= {way: system("svm", resample=way) for way in SAMPLERS}
    text = text_of(simulate(systems=systems, speakers=3, each=3))
    package = Path(paraboost.__file__).parent
    for path in [*package.glob("features/**/*.py"), *package.glob("ingest/builtin/*.py")]:
        text += " ".join(
            line for line in path.read_text(encoding="utf-8").splitlines() if re.search('(?<!")"[^"]', line)
        )
    assert set(ANY_CITATION.findall(text)) <= set(references.WORKS)
    assert len(set(ANY_CITATION.findall(text))) > 5


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bibtex"), reason="needs pdflatex and bibtex")
def test_the_methods_and_every_reference_compile(tmp_path):
    own = {"my_clinic": CorpusFacts(16000, citation="Müller & Li (2020). 100% of a_corpus {draft}.")}
    write_methods(edited(simulate(classes=["a_1", "$", "#&"]), corpora=own), tmp_path)
    written = (tmp_path / "references.bib").read_text(encoding="utf-8")
    others = [work.bibtex() for work in references.WORKS.values() if work.key not in written]
    (tmp_path / "others.bib").write_text("".join(others), encoding="utf-8")
    body = r"\input{methods}\nocite{*}\bibliographystyle{plain}\bibliography{references,others}"
    (tmp_path / "all.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    latex = ["pdflatex", "-interaction=nonstopmode"]
    for command in (latex, ["bibtex"], latex, latex):
        done = subprocess.run([*command, "all"], cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout
    assert "undefined" not in done.stdout
    assert (tmp_path / "all.bbl").read_text(encoding="utf-8").count(r"\bibitem") == len(references.WORKS) + 1


def test_systems_of_the_covariates_are_not_said_to_hear_audio():
    of_covariates = system("logistic", None)
    systems = {"svm": system("svm", prepare="trim"), "covariates logistic": of_covariates}
    text = text_of(simulate(systems=systems, covariates=["age"]))
    assert "On age alone we trained logistic regression" in text
    assert "In some systems" not in text
