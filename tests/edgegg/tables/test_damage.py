"""A damaged binary file gives an error that names it, or the undamaged values."""

import io
import re
import struct
import zipfile

import numpy as np
import openpyxl
import pytest
import xlwt
from samples import FRAME, LABELS, ROWS, X, write

from edgegg.errors import InputError

pytestmark = pytest.mark.usefixtures("small_typed_blocks")

SHEET = "xl/worksheets/sheet1.xml"


def make_xlsx():
    """Timestamps are fixed, because they change the compressed size and so every later offset."""
    book, saved, output = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(output, "w") as archive:
        for name in source.namelist():
            content = re.sub(rb"[\d-]{10}T[\d:.]+Z", b"2024-05-03T10:00:00Z", source.read(name))
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return output.getvalue()


def make_npz():
    output = io.BytesIO()
    np.savez_compressed(output, X=X, label=LABELS)
    return output.getvalue()


def make_parquet():
    return FRAME.to_parquet(write_page_checksum=True)


FACTORIES = {"xlsx": make_xlsx, "npz": make_npz, "parquet": make_parquet}


@pytest.fixture
def count_errors(tmp_path, train):
    """Flip `mask` at each offset in turn. A file that is read must have the original values."""

    def count_errors(suffix, content, offsets, mask):
        error_count = 0
        for offset in offsets:
            damaged = bytearray(content)
            damaged[offset] ^= mask
            try:
                table = train(write(tmp_path / f"log.{suffix}", bytes(damaged)))
            except InputError as error:
                assert f"log.{suffix}" in str(error), offset
                error_count += 1
            else:
                np.testing.assert_array_equal(table.X, X, err_msg=f"offset {offset}")
                assert table.y.tolist() == LABELS, offset
        return error_count

    return count_errors


@pytest.mark.parametrize("suffix", FACTORIES)
def test_truncated_file_is_refused(suffix, tmp_path, train):
    content = FACTORIES[suffix]()
    with pytest.raises(InputError, match=f"log.{suffix}"):
        train(write(tmp_path / f"log.{suffix}", content[: len(content) // 2]))


@pytest.mark.parametrize(
    ("suffix", "mask"), [("xlsx", 0x04), ("xlsx", 0x55), ("npz", 0x55), ("parquet", 0x55)]
)
def test_flipped_byte_is_an_error_or_harmless(suffix, mask, count_errors):
    content = FACTORIES[suffix]()
    offsets = np.random.default_rng(0).choice(len(content), 1000, replace=False)
    assert 0 < count_errors(suffix, content, offsets, mask) < len(offsets)


@pytest.mark.parametrize("suffix", ["xlsx", "npz"])
def test_every_wrong_compression_method_is_refused(suffix, count_errors):
    content = FACTORIES[suffix]()
    offset = content.rindex(b"PK\x01\x02") + 10  # in the last central directory header
    assert content[offset] == zipfile.ZIP_DEFLATED
    for mask in range(1, 256):
        assert count_errors(suffix, content, [offset], mask) == 1, mask


def test_changed_cell_fails_the_checksum(tmp_path, train):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(make_xlsx())) as source, zipfile.ZipFile(output, "w") as stored:
        for name in source.namelist():
            # Padding puts the end of the member beyond any read buffer.
            stored.writestr(name, source.read(name) + b" " * 2**16)
    assert len(train(write(tmp_path / "log.xlsx", output.getvalue())).X) == len(X)
    damaged = re.sub(rb"<v>\d\.", b"<v>9.", output.getvalue(), count=1)
    with pytest.raises(InputError, match=rf"log.xlsx.*bad CRC.*{SHEET}"):
        train(write(tmp_path / "log.xlsx", damaged))


def test_parser_panic_is_an_input_error(tmp_path, train):
    book, output = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("log").write(0, 0, "label")
    book.save(output)
    content = bytearray(output.getvalue())
    # The shared string table: record type, size, two counts, then the first string's length.
    offset = content.index(struct.pack("<HHIIH", 0xFC, 16, 1, 1, 5))
    content[offset + 14] |= 0x04  # declares an extension whose 4-byte size is missing
    content[offset + 2] = 12
    with pytest.raises(InputError, match=r"log.xls can't be read"):
        train(write(tmp_path / "log.xls", bytes(content)))


@pytest.mark.parametrize("error_type", [KeyboardInterrupt, MemoryError])
def test_interrupt_and_memory_error_are_not_reported_as_damage(
    error_type, monkeypatch, tmp_path, train
):
    def raise_error(archive):
        raise error_type

    monkeypatch.setattr(zipfile.ZipFile, "testzip", raise_error)
    with pytest.raises(error_type):
        train(write(tmp_path / "log.xlsx", make_xlsx()))


def test_npy_with_several_arrays_is_refused(tmp_path, predict):
    with (tmp_path / "log.npy").open("wb") as file:
        np.save(file, X[:20])
        np.save(file, X[20:])
    with pytest.raises(InputError, match=r"log.npy has more data.*\(20, 3\).*concatenate"):
        predict(tmp_path / "log.npy")


@pytest.mark.parametrize(
    ("original", "damaged"), [(b"(6000, 3)", b"(6000, 2)"), (b"\x93NUMPY", b"\x93NUMPZ")]
)
def test_damaged_header_in_a_large_npz_is_refused(original, damaged, tmp_path, train):
    """zipfile checks the CRC at a member's end, which a damaged header hides from NumPy."""
    path = tmp_path / "log.npz"
    np.savez(path, X=np.tile(X, (100, 1)), label=LABELS * 100)
    assert train(path).X.shape == (6000, 3)
    with pytest.raises(InputError, match=r"log.npz.*damaged"):
        train(write(path, path.read_bytes().replace(original, damaged, 1)))
