import pytest

from edgegg.errors import InputError
from edgegg.files import staged_directory, staged_file


def test_a_failure_leaves_nothing_new(tmp_path):
    with pytest.raises(KeyboardInterrupt), staged_directory(tmp_path / "a" / "b") as staging:
        (staging / "file").write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_no_file_is_replaced_unless_all_can_be(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="not a plain file"), staged_directory(tmp_path) as staging:
        (staging / "a").write_text("new")
        (staging / "b").write_text("new")
    assert (tmp_path / "a").read_text() == "old"


def test_a_path_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    for path, message in (tmp_path, "not a plain file"), (tmp_path / "file" / "x", "not a folder"):
        with pytest.raises(InputError, match=message):
            staged_file(path).__enter__()


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("new/file")
    with staged_file(tmp_path / "link") as staged:
        staged.write_text("text")
    assert (tmp_path / "new" / "file").read_text() == "text"
