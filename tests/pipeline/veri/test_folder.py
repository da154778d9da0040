from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipeline.veri.folder import read_veri
from pipeline.veri.keypoints import orientation_shares, read_marks
from pipeline.veri.looks import read_looks
from pipeline.veri.ranking import read_ranking
from workers.errors import InputError

A, B, C = "0002_c007_00000050_0.jpg", "0002_c005_00000025_0.jpg", "0003_c008_00000075_1.jpg"


@pytest.fixture
def tiny(tmp_path):
    files = {
        "camera_ID.txt": "7 5 8",
        "camera_Dist.txt": "0 40 170\n0 0 130\n0 0 0",
        "name_train.txt": "0001_c005_00000010_0.jpg",
        "name_test.txt": f"{A}\n{B}\n{C}",
        "name_query.txt": A,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_distances_are_in_the_order_of_camera_id_and_pictures_in_that_of_time(tiny):
    veri = read_veri(tiny)
    assert (veri.test.names, veri.test.pictures.times_s.tolist()) == ([B, A, C], [1, 2, 3])
    assert veri.test.names[veri.queries[0]] == A
    at_5, at_7, at_8 = veri.test.pictures.cameras
    assert veri.distances_m[[at_5, at_8, at_8], [at_7, at_5, at_7]].tolist() == [40, 130, 170]


def test_lists_as_windows_saves_them_read_the_same(tiny):
    (tiny / "name_test.txt").write_bytes(f"\ufeffimage_test\\{A} \r\n\r\n{B}\r\n{C}\r\n{C}\r\n".encode())
    (tiny / "camera_ID.txt").write_bytes(b"007\r\n005\r\n008\r\n")
    veri = read_veri(tiny)
    assert (veri.test.names, veri.camera_numbers) == ([B, A, C], [7, 5, 8])


def test_distances_that_numpy_saved_in_full_read_the_same(tiny):
    distances_m = read_veri(tiny).distances_m
    np.savetxt(tiny / "camera_Dist.txt", distances_m)
    assert read_veri(tiny).distances_m.tolist() == distances_m.tolist()


def test_folders_of_pictures_stand_in_for_missing_lists(veri, veri_folder, lists):
    for part in ("train", "test", "query"):
        (lists / f"name_{part}.txt").unlink()
        (lists / f"image_{part}").mkdir()
        for name in ["Thumbs.db", f"._{A}", *(path.name for path in (veri_folder / f"image_{part}").iterdir())]:
            (lists / f"image_{part}" / name).touch()
    unlisted = read_veri(lists)
    assert (unlisted.train.names, unlisted.test.names) == (veri.train.names, veri.test.names)
    assert unlisted.queries.tolist() == veri.queries.tolist()


def test_held_out_vehicles_are_not_trained_on(veri):
    held_out = veri.held_out()
    assert sorted(held_out.train.names + held_out.test.names) == sorted(veri.train.names)
    assert not set(held_out.train.vehicles) & set(held_out.test.vehicles)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("camera_ID.txt", b"7 5 5", "each once"),
        ("camera_ID.txt", b"7 5 9", "Camera 8 has pictures"),
        ("camera_Dist.txt", b"0 40 170\n0 0 130", "3 lines of 3 distances"),
        ("camera_Dist.txt", b"0 40 170\n0 0 nan\n0 0 0", "line 2: 'nan' is not a number"),
        ("name_test.txt", b"\ncar.jpg", "line 2: 'car.jpg' is not a name like"),
        ("name_test.txt", A.encode("utf-16"), "not UTF-8"),
        ("name_train.txt", b"", "no names in name_train.txt or image_train"),
        ("name_query.txt", b"0009_c007_00000050_0.jpg", "is not in"),
    ],
)
def test_broken_folder_is_refused_with_the_cause(tiny, name, content, message):
    (tiny / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_veri(tiny)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["camera_ID.txt", "camera_Dist.txt", "name_test.txt"]), st.integers(0, 80), st.text(max_size=4))
def test_damaged_list_is_refused_or_gives_a_consistent_folder(tiny, name, place, damage):
    whole = (tiny / name).read_text()
    (tiny / name).write_text(whole[:place] + damage + whole[place + 1 :], encoding="utf-8")
    with suppress(InputError):
        veri = read_veri(tiny)
        assert len(veri.test.names) == len(veri.test.pictures)
        assert veri.distances_m.shape == (3, 3)
    (tiny / name).write_text(whole)


def test_repeated_and_missing_orientations(tiny):
    (tiny / "points.txt").write_text(2 * f"VeRi/image_test/{A} {'-1 ' * 40}3\n" + f"{B} 1\n")
    test = read_veri(tiny).test
    shares = orientation_shares(read_marks(tiny / "points.txt", test), len(test.names))
    assert (shares[0, 1], shares[1, 3], shares[2].tolist()) == (1, 1, [1 / 8] * 8)


@pytest.mark.parametrize("numbers", ["", "8", "1.5", "4 4 3", "x", "nan " * 40 + "1"])
def test_line_that_is_not_keypoints_and_an_orientation_is_refused(tiny, numbers):
    (tiny / "points.txt").write_text(f"{B} 1\n{A} {numbers}\n")
    with pytest.raises(InputError, match="line 2"):
        read_marks(tiny / "points.txt", read_veri(tiny).test)


def test_ranking_gives_lines_of_the_list_of_names(tiny):
    (tiny / "best.txt").write_text("2 1\n")
    veri = read_veri(tiny)
    assert [veri.test.names[row] for row in np.argsort(-read_ranking(tiny / "best.txt", veri)[0])] == [C, B, A]
    (tiny / "best.txt").write_text("3 1\n")
    with pytest.raises(InputError, match="from 0 to 2"):
        read_ranking(tiny / "best.txt", veri)


def test_embeddings_are_found_by_name_in_any_order(tiny):
    np.savez(tiny / "mine.npz", names=[C, f"image_query/{A}", B], embeddings=[[0, 3], [4, 0], [3, 4]])
    looks = read_looks(tiny / "mine.npz", [read_veri(tiny).test])
    assert (looks.model, looks.poses) == ("mine.npz", None)
    assert looks.embeddings == pytest.approx(np.array([[0.6, 0.8], [1, 0], [0, 1]]))


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"names": [A, B, B]}, f"lacks 1 pictures, such as {C}"),
        ({"names": np.array([A, B, C], object)}, "plain arrays"),
        ({"names": [1, 2, 3]}, "of text"),
        ({"embeddings": np.full((3, 2), np.nan)}, "finite"),
        ({"embeddings": np.ones((2, 2))}, "each name a row"),
        ({"poses": np.full((3, 4), -1)}, "shares of front"),
    ],
)
def test_bad_embeddings_are_refused_with_the_cause(tiny, changed, message):
    np.savez(tiny / "mine.npz", **{"names": [A, B, C], "embeddings": np.ones((3, 2))} | changed)
    with pytest.raises(InputError, match=message):
        read_looks(tiny / "mine.npz", [read_veri(tiny).test])
