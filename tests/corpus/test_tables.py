import random
import zipfile

import openpyxl
import pytest
from small_corpora import write_text

from paraboost import ParaboostError
from paraboost.core import limits
from paraboost.corpus.numbers import parse_number, parse_numbers, parse_times
from paraboost.corpus.spelling import find_column, merge_spellings
from paraboost.ingest.formats.tables import read_table

CLEAN = "file,speaker,label\na.wav,03,NA\nb c.wav,1,None\né.wav,04,?\n"
COLUMNS = {"file": ["a.wav", "b c.wav", "é.wav"], "speaker": ["03", "1", "04"], "label": ["NA", "None", None]}
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Study 1, wave 2, all of it\n\n" + CLEAN.replace(",", ";"),
    "title that names a file": "File,labels.xlsx\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "short last row": CLEAN.replace(",?\n", ""),
    "R's write.csv": '"file","speaker","label"\n"a.wav","03","NA"\n"b c.wav",1,"None"\n"é.wav","04",NA\n',
    "R's write.table": '"file" "speaker" "label"\n"a.wav" "03" "NA"\n"b c.wav" 1 "None"\n"é.wav" "04" NA\n',
    "joined": CLEAN.replace("é.wav", "\ufefffile,speaker,label\né.wav"),
}


@pytest.mark.parametrize("form", FORMS)
def test_ways_of_saving_give_one_table(tmp_path, form):
    assert read_table(write_text(tmp_path / "t.csv", FORMS[form])) == COLUMNS


@pytest.mark.parametrize(("codec", "name"), [("cp1252", "Windows-1252"), ("utf-16", "UTF-16"), ("utf-8-sig", "UTF-8")])
def test_text_as_excel_saves_it(tmp_path, codec, name):
    (tmp_path / "t.csv").write_bytes(CLEAN.encode(codec))
    table = read_table(tmp_path / "t.csv")
    assert (table, table.encoding) == (COLUMNS, name)


def test_utf8_that_looks_like_no_language_is_still_utf8(tmp_path):
    draw = random.Random(0)
    for letters in ["§±½÷°µ²", "\u0283\u0259\u02c8\u02d0ŋ", "😀😡", "ÄÖÜÉÈ", "“”…€"] * 10:
        labels = ["".join(draw.choices(letters, k=draw.randint(1, 6))) for _ in range(3)]
        assert read_table(write_text(tmp_path / "t.csv", "\n".join(["label", *labels])))["label"] == labels


@pytest.mark.parametrize(
    "texts",
    [['"The ferry left.', "Then rain.", 'We walked."'], ['"Hi" she said', 'a 5" reel', "x"], ["x", "y", '"unclosed']],
)
def test_quotes_in_a_tsv_are_text(tmp_path, texts):
    rows = [f"{n}.wav\t{text}\t{n}" for n, text in enumerate(texts)]
    table = read_table(write_text(tmp_path / "t.tsv", "\n".join(["path\ttext\tlabel", *rows, ""])))
    assert (table["text"], table["label"]) == (texts, ["0", "1", "2"])


def test_a_tsv_may_still_quote_its_cells(tmp_path):
    text = 'path\ttext\na.wav\t"say ""hi"""\nb.wav\t"two\nlines"\nc.wav\t"a\ttab"\nd.wav\tx\n'
    assert read_table(write_text(tmp_path / "t.tsv", text))["text"] == ['say "hi"', "two\nlines", "a\ttab", "x"]


def test_rs_row_names_do_not_shift_the_columns(tmp_path):
    text = '"file"\t"label"\n"1"\t"a.wav"\t"x"\n"2"\t"b.wav"\tNA\n"3"\t"c.wav"\t"y"\n'
    table = read_table(write_text(tmp_path / "t.txt", text))
    assert (table["file"], table["label"]) == (["a.wav", "b.wav", "c.wav"], ["x", None, "y"])


def test_a_manifest_of_json_lines(tmp_path):
    text = '{"file": "a.wav", "end": 1.5, "label": "NA"}\n\n{"file": "b.wav", "end": null}\n'
    table = read_table(write_text(tmp_path / "t.jsonl", text))
    assert (table, table.lines) == ({"file": ["a.wav", "b.wav"], "end": ["1.5", None], "label": ["NA", None]}, [1, 3])
    assert read_table(write_text(tmp_path / "t.json", "[" + text.replace("\n\n", ",") + "]")) == table


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = ["".join(map(cell.format, line.split(","))) for line in CLEAN.splitlines()]
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<office:body><table:table table:name="a">{rows}</table:table></office:body>')
    assert read_table(tmp_path / "t.ods") == COLUMNS


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["file", "label"], ["a.wav", "calm"], ["b.wav", None], ["c.wav", None]]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx")["label"] == ["calm", "calm", None]
    book.active["XFD1000000"] = "stray"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ParaboostError, match="far below"):
        read_table(tmp_path / "t.xlsx")


def test_rows_know_their_lines(tmp_path):
    assert read_table(write_text(tmp_path / "t.csv", 'Title\nfile,x\n\na,"1\n2"\nb,3\n')).lines == [4, 6]


def test_decimal_commas_do_not_pass_for_separators(tmp_path):
    table = read_table(write_text(tmp_path / "t.csv", "Datei;a, b\nx.wav;1,5\ny.wav;2,5\n"))
    assert table == {"Datei": ["x.wav", "y.wav"], "a, b": ["1,5", "2,5"]}


def test_a_clips_row_is_not_taken_for_the_header(tmp_path):
    assert read_table(write_text(tmp_path / "t.csv", "Datei,kind\na.wav,wav\n")) == {
        "Datei": ["a.wav"],
        "kind": ["wav"],
    }


def test_a_single_column_may_hold_semicolons(tmp_path):
    assert read_table(write_text(tmp_path / "t.csv", "file\na;b.wav\nc;d.wav\n")) == {"file": ["a;b.wav", "c;d.wav"]}


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [["Study"], [], ["file", "speaker", "end"], ["a.wav", 3, 0.1 + 0.2], ["b.wav", "04", 2.0]]:
        sheet.append(row)
    sheet["B4"].number_format = "00"
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx") == {"file": ["a.wav", "b.wav"], "speaker": ["03", "04"], "end": ["0.3", "2"]}
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ParaboostError, match="several sheets"):
        read_table(tmp_path / "t.xlsx")


def test_a_formula_without_its_value_is_not_an_empty_cell(tmp_path):
    book = openpyxl.Workbook()
    for row in [["file", "label"], ["a.wav", "calm"], ["b.wav", "=B2"]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ParaboostError, match="cell B3 holds the formula =B2"):
        read_table(tmp_path / "t.xlsx")


def test_a_failed_look_up_is_unknown(tmp_path):
    (tmp_path / "t.csv").write_text("file,speaker,label\na.wav,#N/A,NA\nb.wav,#1,#REF!\n")
    assert read_table(tmp_path / "t.csv") == {
        "file": ["a.wav", "b.wav"],
        "speaker": [None, "#1"],
        "label": ["NA", None],
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", b"file,age\na.wav,1\nb.wav,1,5\n", "more cells.*line 3"),
        ("t.csv", b"file,label,Label\na,b,c\n", "several columns are named label"),
        ("t.csv", b'file,label\na,"b\nc,d\n', "line 2: a quote"),
        ("t.csv", b'file,text\na,"b\nc,d\ne,f"\n', "line 2: a quote.*joins the rows up to line 4"),
        ("t.csv", b"f\0i\0l\0e\0", "not UTF-8"),
        ("t.xlsx", b"file,label\n", "not a readable workbook"),
        ("t.xls", b"", "not a readable workbook"),
    ],
)
def test_refusals_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ParaboostError, match=message):
        read_table(tmp_path / name)


def test_row_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_ROWS", 2)
    with pytest.raises(ParaboostError, match="more than 2 rows"):
        read_table(write_text(tmp_path / "t.csv", CLEAN))


@pytest.mark.parametrize("header", ["File", "file_name", "filename", "path", "File Name"])
def test_names_of_the_file_column(header):
    assert find_column(["profile", header], "file") == header


def test_an_exact_header_wins_and_an_absent_one_is_none():
    assert [find_column(["path", "file", "Emotion"], name) for name in ("file", "emotion", "age")] == [
        "file",
        "Emotion",
        None,
    ]


def test_spelling_does_not_depend_on_the_rows():
    assert merge_spellings(["Very  sad", "very sad", None, "VERY SAD"]) == ["very sad", "very sad", None, "very sad"]
    assert merge_spellings(["e\u0301", "é", "Joy"]) == ["é", "é", "Joy"]
    assert merge_spellings(["1.0", "1", "01", "v1.0"]) == ["1", "1", "01", "v1.0"]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[("1,5", 1.5), ("1.234", 1.234), ("0,234", 0.234), ("\u22122", -2), ("1e-3", 0.001), ("1.234,5", 1234.5)],
        *[("1,234.5", 1234.5), ("1\xa0234,5", 1234.5), ("1,234,567", 1234567)],
        *[(text, None) for text in ["1,234", "nan", "inf", "1e999", "1_0", "", "1,2,3", "12 kg"]],
    ],
)
def test_numbers(text, number):
    assert parse_number(text) == number


def test_a_column_settles_what_one_cell_cannot():
    assert parse_numbers(["1,234", "2,5", "1.234", None]) == [1.234, 2.5, None, None]
    assert parse_numbers(["1,234", "2"]) == [None, 2]
    assert parse_times(["1:05,5", "1:00:01", "0 days 00:00:01.5", "2", "1:75"]) == [65.5, 3601, 1.5, 2, None]
