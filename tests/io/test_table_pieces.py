import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from octvox.io.table import read_table, table_pieces

pytestmark = pytest.mark.usefixtures("route")

ROWS = [f"{i}.5 {-i} 0.25 {i % 7} {i * 5} 0 90" for i in range(40)]
FILES = {
    "a.xyz": "\n".join(ROWS),
    "b.pts": "\r\n".join(["15", *ROWS[:15], "25", *ROWS[15:], ""]),
    "c.txt": "\r# note\r\r".join(["\ufeffTitle", "y x z t r g b", *ROWS]).replace(".", ","),
    "d.csv": "\n".join(f"{row} {'oak' * (i % 2)}" for i, row in enumerate(ROWS)).replace(" ", ","),
}


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode())
    return str(folder / name)


@pytest.mark.parametrize("rows", [1, 7, 1000])
@pytest.mark.parametrize("name", FILES)
def test_pieces_join_to_the_whole(tmp_path, name, rows):
    path = saved(tmp_path, name, FILES[name])
    whole = read_table(path)
    clouds = [piece.read() for piece in pickle.loads(pickle.dumps(table_pieces(path, rows)))]
    assert len(whole) == 40
    assert max(map(len, clouds)) <= rows + 2
    assert_array_equal(np.concatenate([cloud.points for cloud in clouds]), whole.points)
    assert all(list(cloud.features) == list(whole.features) for cloud in clouds)
    for feature, values in whole.features.items():
        assert_array_equal(np.concatenate([cloud.features[feature] for cloud in clouds]), values)


def test_the_head_names_the_columns_and_later_rows_keep_their_values(tmp_path):
    path = saved(tmp_path, "a.xyz", "1.000000000000 2 3 200 100 50\n" * 10_000 + "1 2 3 0.5 -1 999")
    for cloud in (read_table(path), table_pieces(path, 4000)[-1].read()):
        assert cloud.features["rgb"][-2:].tolist() == [[200, 100, 50], [0.5, -1, 999]]


def test_a_fault_in_a_late_piece_names_the_line_of_the_file(tmp_path):
    path = saved(
        tmp_path, "a.csv", "x,y,z\r\n" + "1.000000000000000000000,2,3\r\n" * 10_000 + "1,2\r\n"
    )
    with pytest.raises(ValueError, match="line 10002, '1,2', has 2 values"):
        table_pieces(path, 4000)[-1].read()


def test_a_value_in_a_column_that_was_left_out_is_refused(tmp_path):
    path = saved(tmp_path, "a.csv", ",1.000000000000000000000,2,3\n" * 10_000 + "7,1,2,3\n")
    with pytest.raises(ValueError, match="column 1 starts empty"):
        read_table(path)


def test_a_table_of_no_rows_is_one_empty_piece(tmp_path):
    (piece,) = table_pieces(saved(tmp_path, "a.csv", "x,y,z,t\n"), 5)
    assert (len(piece.read()), list(piece.read().features)) == (0, ["t"])


def test_a_count_line_is_held_to_the_rows_of_all_the_pieces(tmp_path):
    with pytest.raises(ValueError, match="promises 50 points, but 40 follow"):
        table_pieces(saved(tmp_path, "a.pts", "2\n1 2 3\n1 2 3\n50\n" + "1 2 3\n" * 40), 7)
