import json
import re

import numpy as np

from pipeline.veri.published import PUBLISHED


def maps(finished):
    return {method: row["map"] for method, row in json.loads(finished.stdout).items()}


def test_pictures_give_huangs_rows_and_saved_embeddings_give_them_again(crosscam, veri_folder, lists, tmp_path):
    saved = tmp_path / "saved.npz"
    seen = crosscam("evaluate", "veri", veri_folder, "--json", "--save-embeddings", saved, "--cores", 1)
    found = maps(seen)
    assert found["time-log-normal"] + 10 < found["pgst-log-normal"] < found["kpgst"]
    assert found["ours-pairs"] < found["ours-no-pictures"] < found["ours-true-orientation"] < found["ours"]
    assert found["ours"] > found["kpev"] > 80
    row = json.loads(seen.stdout)["kpgst"]
    assert (row["weights"][:12], row["labels"], row["published"]["map"]) == ("kpev-compact", "training ids", 68.73)
    kpc = json.loads(seen.stdout)["kpev"]["kpc"]
    assert kpc["keypoints"]["r5"] > kpc["keypoints"]["r3"] > 70
    assert min(kpc["recall"]["front"], kpc["precision"]["rear"]) > 90
    assert maps(crosscam("evaluate", "veri", lists, "--json", "--embeddings", saved)) == found


def test_with_no_pictures_the_table_says_what_the_other_rows_need(crosscam, lists):
    shown = crosscam("evaluate", "veri", lists).stdout
    assert re.search(r"ours-no-pictures +\d+\.\d +\d+\.\d +\d+\.\d +\[1\]", shown)
    assert re.search(r"kpev +- +- +- +54.75 82.68 91.34 +\[2\]", shown)
    assert "[1] Weights: none. Labels: training ids.\n[2] Not measured: it needs the pictures" in shown
    assert "aren't comparable with Huang's" in shown


def test_shens_networks_learn_and_fill_the_remaining_rows(crosscam, torch, lists, made_up_embeddings, tmp_path):
    crosscam("train", "veri", lists, "--embeddings", made_up_embeddings, "--work", tmp_path / "work", "--steps", 200)
    scored = crosscam("evaluate", "veri", lists, "--json", "--trained", tmp_path / "work")
    found = maps(scored)
    assert {method for method in PUBLISHED if method not in found and "pgst" not in method} == {"kpev"}
    assert (
        min(found["siamese-visual-str"], found["siamese-path-lstm"], found["ours-trained"])
        > found["siamese-visual"] + 5
    )
    assert min(found["chain-mrf"], found["path-lstm"]) > 25
    assert json.loads(scored.stdout)["chain-mrf"]["jaccard"] > 75

    features = tmp_path / "work" / "shen-features.npz"
    np.savez(features, **dict(np.load(features)) | {"model": "another"})
    assert "not trained on the features another" in crosscam.refuses(
        "evaluate", "veri", lists, "--trained", features.parent
    )


def test_wrong_folders_are_refused(crosscam, lists, tmp_path):
    assert "has no camera_ID.txt" in crosscam.refuses("evaluate", "veri", tmp_path)
    assert "is not empty" in crosscam.refuses("simulate", "veri", lists)
    for part in ("test", "query"):
        (lists / f"name_{part}.txt").write_text("0001_c001_00000001_0.jpg")
    assert "at another camera" in crosscam.refuses("evaluate", "veri", lists)
