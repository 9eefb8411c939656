import openpyxl
import pytest
from small_corpora import read, the_one, write_text

NAMES = ["a.wav", "b.wav", "c.wav", "d.wav"]
TABLE = "file,speaker\na.wav,03\nb.wav,03\nc.wav,04\nd.wav,05\n"


def with_sheet(folder, sheet, table=TABLE, **keys):
    return read(folder, table, NAMES, sheet=write_text(folder / "people.csv", sheet), **keys)


@pytest.mark.parametrize("header", ["speaker", "Patient ID", "Kennung"])
def test_details_reach_every_clip_and_missing_ids_are_named(tmp_path, header):
    corpus, problems = with_sheet(tmp_path, f"age;{header};sex\n61;4;f\n70,5;3;m\nNA;9;m\n")
    assert (corpus.columns["age"], corpus.columns["sex"], problems) == (
        ["70,5", "70,5", "61", None],
        ["m", "m", "f", None],
        [],
    )
    assert the_one(corpus.notes, "no row in the sheet").endswith(": 05")
    assert the_one(corpus.notes, "no clips").endswith(": 9")
    assert not any("05" in note.anonymous or "9" in note.anonymous for note in corpus.notes)


def test_a_workbook_may_give_the_partitions_of_speakers_found_by_a_pattern(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in [["id", "split"], ["A", "train"], ["B", "train"], ["C", "dev"], ["D", "test"]]:
        sheet.append(row)
    book.save(tmp_path / "people.xlsx")
    corpus, problems = read(
        tmp_path, "\n".join(["file", *NAMES]), NAMES, sheet=tmp_path / "people.xlsx", speaker_pattern="^(.)"
    )
    assert ([clip.partition for clip in corpus.clips], problems) == (["train", "train", "dev", "test"], [])


@pytest.mark.parametrize(
    ("sheet", "table", "words"),
    [
        ("speaker,age\n3,60\n03,61\n", TABLE, "listed twice with different details: 03 (lines 2 and 3)"),
        ("speaker,age\nx,60\ny,61\n", TABLE, "holds the table's speakers, such as 03"),
        ("row,code\n3,5\n4,3\n5,4\n", TABLE, "row, code could each be"),
        ("speaker,sex\n3,f\n", "file,speaker,sex\na.wav,3,m\n", "differs from the table's for: 3 ('m' and 'f')"),
        ("speaker,age\n3,60\n", "file\na.wav\n", "the table names none"),
    ],
)
def test_refusals(tmp_path, sheet, table, words):
    the_one(with_sheet(tmp_path, sheet, table)[1], words)
