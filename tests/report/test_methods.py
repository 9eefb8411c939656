import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from outcomes import as_saved_model, make_outcome, settings_of, with_covariates

import paraboost
from paraboost.evaluation.outcome import CorpusFacts, Variant
from paraboost.learners.table import LEARNERS
from paraboost.report import references
from paraboost.report.methods import methods, write_methods
from paraboost.tasks.scorings import scores_of
from paraboost.training.samplers import SAMPLERS

ANY_CITATION = re.compile(r"(?:de )?[A-Z][\wé]+(?: et al\.| and [A-Z][\w-]+)?, (?:19|20)\d\d(?=[);\"])")


def text_of(outcome, variants=()):
    return " ".join(methods(scores_of(outcome), variants))


def unsaid(phrases, text):
    return [phrase for phrase in phrases if phrase not in text]


def test_methods_say_what_ran_and_cite_only_that(tmp_path):
    tree = settings_of("tree", resample="smote", top_k=50, models=7, features="mfcc", prepare="trim+level", augment=2)
    tree["options"] |= {"leaves": 16, "search": "exp3p", "arms": 3, "iterations": 250}
    outcome = make_outcome(classes=("joy", "fear"), systems={"tree": tree}, folds=12, protocol="speaker")
    outcome = replace(outcome, corpora={"emodb": CorpusFacts(22050, "emodb", "Burkhardt et al., 2005")}, seed=5)
    written = write_methods(scores_of(outcome), tmp_path)
    text = " ".join(written["methods"])
    data = ["emodb (Burkhardt et al., 2005)", "144 clips of 12 speakers", "22.05 kHz", "joy", "leave-one-speaker-out"]
    system = ["16 leaves", "250 rounds", "EXP3.P", "7 differently", "top 50", "SMOTE", "active level", "2 degraded"]
    assert unsaid([*data, *system, "shared no speaker", "seed 5", paraboost.__version__], text) == []
    assert "SVM" not in text
    cited = ["Auer", "Burkhardt", "Chawla", "Gosztolya", "Schapire"]
    assert [line.partition(",")[0] for line in written["references"]] == cited
    keys = re.findall(r"@\w+\{(\w+),", (tmp_path / "references.bib").read_text(encoding="utf-8"))
    commands = re.findall(r"\\cite\{(.*?)\}", (tmp_path / "methods.tex").read_text(encoding="utf-8"))
    assert set(",".join(commands).split(",")) == set(keys)


def test_a_setting_of_some_systems_is_not_claimed_for_all():
    systems = {"a": settings_of("svm", normalise="speaker"), "b": settings_of("svm")}
    assert "In some systems, features were standardised" in text_of(make_outcome(systems=systems))
    assert "In some systems" not in text_of(make_outcome(systems={"a": systems["a"]}))


def test_the_methods_say_that_the_svm_had_no_copies():
    text = text_of(make_outcome(systems={"svm": settings_of("svm"), "stump": settings_of("stump", augment=3)}))
    assert "3 degraded" in text and "The SVM, as the baseline, learnt from the clean clips alone." in text
    assert "In some systems" not in text


def test_splits_and_the_speech_detector_are_credited_to_their_makers(tmp_path):
    for protocol in ("partition", "column"):
        assert "corpus's own" not in text_of(make_outcome(protocol=protocol))
    outcome = make_outcome(folds=6, protocol="emobox")
    outcome = replace(outcome, corpora={"ravdess": CorpusFacts(16000, segment="pauses")})
    written = write_methods(scores_of(outcome), tmp_path)
    assert unsaid(["folds of EmoBox (Ma et al., 2024)", "Silero VAD"], written["methods"][0]) == []
    assert any(line.startswith("Silero Team (2024). Silero VAD") for line in written["references"])
    assert "@misc{sileroteam2024," in (tmp_path / "references.bib").read_text(encoding="utf-8")


def test_a_clinical_design_is_described():
    outcome = replace(with_covariates(1, 2), unit="speaker", operating_point=("sensitivity", 0.9))
    text = text_of(outcome, [Variant("repeat", str(number), outcome) for number in (1, 2)])
    assert unsaid(["age and sex", "sensitivity of 90%", "one decision", "positive class was b", "3 times"], text) == []


def test_speakers_are_called_apart_only_if_they_are():
    outcome = make_outcome()
    for speaker in (None, "one"):
        clips = [replace(clip, speaker=speaker) for clip in outcome.clips]
        assert "may have shared speakers" in text_of(replace(outcome, clips=clips))


def test_scoring_a_saved_model_claims_no_training():
    assert not re.search("trained|development", text_of(as_saved_model(make_outcome())))


def test_every_citation_in_the_package_has_its_reference():
    """In the words of learners and samplers, and in any string of a feature set or a built-in corpus."""
    systems = {name: settings_of(name) for name in LEARNERS}
    systems |= {way: settings_of("svm", resample=way) for way in SAMPLERS}
    text = text_of(make_outcome(systems=systems, speakers=3, each=3))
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
    write_methods(scores_of(replace(make_outcome(classes=["a_1", "$", "#&"]), corpora=own)), tmp_path)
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
    of_covariates = settings_of("logistic") | {"features": "covariates", "feature_settings": None}
    systems = {"svm": settings_of("svm", prepare="trim"), "covariates logistic": of_covariates}
    text = text_of(make_outcome(systems=systems, covariates=["age"]))
    assert "On age alone we trained logistic regression" in text
    assert "In some systems" not in text
