import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from stickbreak.errors import InputError
from stickbreak.sources import read_numbers

NAN = float("nan")


def read(tmp_path, content, **options):
    path = tmp_path / "a.csv"
    path.write_text(content, encoding="utf-8")
    return read_numbers(path, **options)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "-2e3", ".5"], [1.5, -2000, 0.5]),
        (["1,5", "1.234,5", "2.000"], [1.5, 1234.5, 2000]),
        (["1,234.5", "2,000", "12,34,567"], [1234.5, 2000, 1234567]),
        (["1\u202f234,5", "1'000", "−3"], [1234.5, 1000, -3]),
        (["$5.25", "(7)", "8-", "12 %", "-€3"], [5.25, -7, -8, 12, -3]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["850", "990", "1.020"], [850, 990, 1020]),
        (["1", "", "NA", "inf", "1e999", "soon", "1_0"], [1, *[NAN] * 6]),
    ],
)
def test_numbers_as_people_type_them(tmp_path, cells, expected):
    rows = "".join(f"r{row};{cell}\n" for row, cell in enumerate(cells))
    numbers = read(tmp_path, "id;Size\n" + rows, columns=[" size"])
    assert_array_equal(numbers.values[:, 0], expected)
    assert (numbers.names, numbers.id_column) == (["Size"], "id")
    assert numbers.columns["Size"].tolist() == cells


def test_an_ambiguous_column_is_settled_by_the_option_or_its_neighbours(tmp_path):
    content = "id;x\na;1.234\nb;2.500\n"
    with pytest.raises(InputError, match=r"1\.234 or 1234.*--decimal"):
        read(tmp_path, content)
    assert read(tmp_path, content, decimal="comma").values[0, 0] == 1234
    assert read(tmp_path, content.replace(";", ",")).values[0, 0] == 1.234
    assert read(tmp_path, "x;y\n1.234;0,5\n2.500;1\n").values[0].tolist() == [1234, 0.5]


def test_every_numeric_column_but_the_id():
    frame = pd.DataFrame({"id": [7, 8], "x": [1.0, np.inf], "kind": ["a", "b"], "y": ["2", "3"]})
    numbers = read_numbers(frame)
    assert_array_equal(numbers.values, [[1, 2], [NAN, 3]])
    assert (numbers.ids, list(numbers.columns)) == (["7", "8"], ["x", "kind", "y"])
    with pytest.raises(InputError, match="'kind' holds no numbers"):
        read_numbers(frame, columns=["x", "kind"])


def test_arrays(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(6).reshape(3, 2))
    numbers = read_numbers(tmp_path / "a.npy")
    assert_array_equal(numbers.values, [[0, 1], [2, 3], [4, 5]])
    assert (numbers.names, numbers.columns.shape) == (["0", "1"], (3, 0))
    assert read_numbers(np.ones(4)).values.shape == (4, 1)
    np.save(tmp_path / "a.npy", np.array([{}], dtype=object))
    with pytest.raises(InputError, match="plain numbers"):
        read_numbers(tmp_path / "a.npy")
