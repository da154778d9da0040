import re


def test_demo_shows_journeys_while_filming_and_scores_well_from_pixels_alone(crosscam, tmp_path):
    printed = crosscam("demo", "--out", tmp_path, "--no-serve", "--minutes", 2.5)
    assert "SIMULATED" in printed.stderr
    assert re.search(r"(30|60|90) s filmed: .* provisional journeys", printed.stderr)
    assert float(re.search(r"IDF1 ([\d.]+)", printed.stdout)[1]) >= 80
    assert len(list(tmp_path.glob("annotated/*.mp4"))) == 4
