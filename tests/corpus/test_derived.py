import pytest

from paraboost.ingest.file_cache import STAMP, refresh


def writing(calls, **texts):
    def write(scratch):
        calls.append(texts)
        for name, text in texts.items():
            (scratch / name).write_text(text)

    return write


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != STAMP}


def test_the_same_key_writes_once(tmp_path):
    calls = []
    for _ in range(2):
        refresh(tmp_path, "key", writing(calls, a="1"))
    assert len(calls) == 1


def test_a_new_key_touches_only_what_differs(tmp_path):
    refresh(tmp_path, "old", writing([], same="1", changed="1", dropped="1"))
    before = (tmp_path / "same").stat()
    refresh(tmp_path, "new", writing([], same="1", changed="2"))
    assert contents(tmp_path) == {"same": "1", "changed": "2"}
    assert (tmp_path / "same").stat().st_ino == before.st_ino


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("edited")])
def test_a_damaged_file_is_made_again(tmp_path, damage):
    refresh(tmp_path, "key", writing([], a="1"))
    damage(tmp_path / "a")
    refresh(tmp_path, "key", writing([], a="1"))
    assert contents(tmp_path) == {"a": "1"}


def test_a_failure_leaves_the_old_files(tmp_path):
    def fail(scratch):
        (scratch / "a").write_text("half")
        raise OSError

    refresh(tmp_path, "old", writing([], a="1"))
    with pytest.raises(OSError):
        refresh(tmp_path, "new", fail)
    assert contents(tmp_path) == {"a": "1"}
