import json
import re
import shutil


def idf1(finished):
    return float(re.search(r"IDF1 (\S+) over", finished.stdout)[1])


def test_training_graph_follows_vehicles_too_few_to_learn_from_and_no_id_shows(crosscam, veri_folder, lists, tmp_path):
    tracks = (lists / "test_track.txt").read_text().splitlines()[:16]
    for part in ("test", "query"):
        (lists / f"name_{part}.txt").write_text("\n".join(" ".join(tracks).split()))
    shutil.copytree(veri_folder / "image_test", lists / "image_test")
    crosscam("replay", veri_folder, "--split", "train", "--out", tmp_path / "train")
    cold = crosscam("replay", lists, "--out", tmp_path / "cold", "--live")
    warm = crosscam("replay", lists, "--out", tmp_path / "warm", "--graph", tmp_path / "train", "--speed", 5000)
    assert idf1(warm) > idf1(cold) + 20
    sightings = [json.loads(line) for line in crosscam("export", tmp_path / "warm", "sightings").stdout.splitlines()]
    assert len(sightings) == len(tracks)
    for each in sightings:
        assert set(each) == {"v", "id", "camera", "start", "end", "pose", "model", "embedding"}
        assert re.fullmatch(rf"{each['camera']}-{round(each['start'] * 1000)}-[01]", each["id"])


def test_missing_and_damaged_pictures_are_named(crosscam, veri, lists, tmp_path):
    assert "or give --embeddings" in crosscam.refuses("replay", lists, "--out", tmp_path / "run")
    damaged = shutil.copytree(veri.test.folder, lists / "image_test") / veri.test.names[20]
    damaged.write_bytes(b"not a picture")
    assert f"{damaged} is not a picture" in crosscam("replay", lists, "--out", tmp_path / "run", status=2).stderr
