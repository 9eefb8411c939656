import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from paraboost.core.errors import ParaboostError
from paraboost.ingest.builtin.providing import provide
from paraboost.ingest.builtin.public import PUBLIC_CORPORA
from paraboost.ingest.formats.tables import read_table

EMODB = ["wav/03a01Fa.wav", "wav/16b10Nb.wav", "wav/11a02Wc.wav"]
CLUTTER = ["lablaut/03a01Fa.lablaut", "__MACOSX/wav/._03a01Fa.wav", "erklaerung.txt", "wav/notes.wav"]


def zipped(names):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), f"audio of {name}")
    return stream.getvalue()


def lay_out(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"audio of {name}")
    return folder


def rows_of(provided):
    table = read_table(provided.corpus["table"])
    return [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]


def recordings_of(provided):
    return [(provided.corpus["audio"] / row["file"]).read_text() for row in rows_of(provided)]


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Stands in for the publishers in every test here, so that none can reach them."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests += 1
            self.send_response(served.status)
            self.send_header("Content-Length", str(len(served.body)))
            self.end_headers()
            self.wfile.write(served.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        served.requests, served.status, served.body = 0, 200, zipped(EMODB + CLUTTER)
        for name, corpus in PUBLIC_CORPORA.items():
            url = f"http://127.0.0.1:{served.server_port}/{corpus.url.rpartition('/')[2]}"
            local = replace(corpus, url=url, md5=hashlib.md5(served.body).hexdigest())
            monkeypatch.setitem(PUBLIC_CORPORA, name, local)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def test_one_download_serves_every_experiment(server, tmp_path):
    first, second = (provide("emodb", None, tmp_path / results) for results in ("one", "two"))
    assert server.requests == 1
    assert recordings_of(first) == recordings_of(second) == [f"audio of {name}" for name in sorted(EMODB)]
    assert first.corpus["audio"].is_relative_to(tmp_path / "cache")
    assert not first.synthetic


@pytest.mark.parametrize(("fault", "value", "cause"), [("body", zipped(EMODB), "checksum"), ("status", 404, "404")])
def test_a_failed_download_is_explained_and_not_kept(server, tmp_path, fault, value, cause):
    right = getattr(server, fault)
    setattr(server, fault, value)
    with pytest.raises(ParaboostError, match=f"{cause}.*--data"):
        provide("emodb", None, tmp_path / "ours")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    setattr(server, fault, right)
    assert len(rows_of(provide("emodb", None, tmp_path / "ours"))) == len(EMODB)


@pytest.mark.parametrize("form", ["unpacked", "zip", "folder with the zip"])
def test_every_form_of_the_archive_gives_the_same_corpus(server, tmp_path, form):
    data = tmp_path / "data"
    if form == "unpacked":
        lay_out(data / "deep" / "er", EMODB + CLUTTER)
    else:
        data.mkdir()
        (data / "emodb.zip").write_bytes(server.body)
    before = sorted(data.rglob("*"))
    provided = provide("emodb", data / "emodb.zip" if form == "zip" else data, tmp_path / "ours")
    assert [list(row.values()) for row in rows_of(provided)] == [
        ["03a01Fa.wav", "03", "male", "train", "happiness", "high", "positive"],
        ["11a02Wc.wav", "11", "male", "dev", "anger", "high", "negative"],
        ["16b10Nb.wav", "16", "female", "test", "neutral", "low", "undefined"],
    ]
    assert recordings_of(provided) == [f"audio of {name}" for name in sorted(EMODB)]
    assert sorted(data.rglob("*")) == before
    assert server.requests == 0


def test_ravdess_leaves_out_song_and_second_copies(tmp_path):
    speech = ["Actor_01/03-01-02-01-02-01-01.wav", "Actor_24/03-01-08-02-01-02-24.wav"]
    data = lay_out(tmp_path / "data", [*speech, *(f"copy/{name}" for name in speech), "03-02-02-01-02-01-01.wav"])
    rows = rows_of(provide("ravdess", data, tmp_path / "ours"))
    assert [(row["file"], row["emotion"]) for row in rows] == list(zip(speech, ["calm", "surprised"], strict=True))


def test_a_zip_cannot_write_outside_our_folder(tmp_path):
    (tmp_path / "odd.zip").write_bytes(zipped(["../../../03a01Fa.wav"]))
    provide("emodb", tmp_path / "odd.zip", tmp_path / "ours")
    assert [path.is_relative_to(tmp_path / "ours") for path in tmp_path.rglob("*.wav")] == [True]


def test_the_table_follows_the_data(tmp_path):
    data = lay_out(tmp_path / "data", EMODB[:2])
    (data / "loop").symlink_to(data)
    ours = data / "results"
    table = provide("emodb", data, ours).corpus["table"]
    written = table.stat().st_mtime_ns
    assert provide("emodb", data, ours).corpus["table"].stat().st_mtime_ns == written
    lay_out(data, EMODB)
    assert len(rows_of(provide("emodb", data, ours))) == 3


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent", "not a folder"), ("wav", "no recording of EmoDB"), ("erklaerung.txt", "no readable zip")],
)
def test_data_without_the_corpus_is_refused(tmp_path, name, message):
    data = lay_out(tmp_path / "data", CLUTTER)
    with pytest.raises(ParaboostError, match=message):
        provide("emodb", data / name, tmp_path / "ours")


@pytest.mark.parametrize("name", ["emodb", "ravdess"])
def test_labels_from_file_names_match_the_real_tables(corpora, tmp_path, name):
    ours, theirs = (
        read_table(provide(name, corpora / name, tmp_path).corpus["table"]),
        read_table(corpora / name / "clips.csv"),
    )
    assert ours == {**theirs, "file": [file.removeprefix("audio/") for file in theirs["file"]]}
