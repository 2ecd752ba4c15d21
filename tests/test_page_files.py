import pytest

from adserver.errors import UserError
from adserver.page_file import read_page_file, read_page_files


@pytest.fixture
def files(tmp_path):
    """Enough for two processes."""
    for number in range(100):
        (tmp_path / f"{number}.html").write_text(f"<title>Page {number}</title><p>Espresso beans", "utf-8")
    return [(tmp_path / f"{number}.html", f"https://a.example/{number}") for number in range(100)]


def test_many_pages_are_read_as_each_would_be(files):
    assert list(read_page_files(files)) == [read_page_file(*file) for file in files]


def test_a_bad_page_among_many_is_named(files):
    files[70][0].write_text("<div>" * 10_001, "utf-8")
    with pytest.raises(UserError, match=r"70\.html: its elements nest"):
        list(read_page_files(files))
