"""What close-ups find and cost, in simulated 4K frames from a tower, where most vehicles are small."""

from unittest.mock import Mock, patch

import numpy as np

from benchmarks.speed import count_errors
from pipeline.simulator.film import Film, Town
from pipeline.simulator.streets import Streets
from pipeline.simulator.viewpoint import Light, Viewpoint
from workers.camera.passes import is_a_pass
from workers.camera.watch import Watch
from workers.engines import closeups
from workers.engines.cpu import CpuEngine
from workers.sources.reader import Place, TimedFrame

SEED, DURATION_S, FPS, SIZE = 41, 60, 4, (3840, 2160)
TOWER = Viewpoint((100, -62, 70), (100, 0, 0), 80)


def main() -> None:
    film, truth = Film(Town.build(Streets(3, 1), SEED, DURATION_S, 420), TOWER, Light(), SIZE, oversampling=1), []
    large_from_px = {"whole frames only": np.inf, "with close-ups": closeups.LARGE_FRAME_PX}
    trials = {name: (Watch(), Mock(wraps=CpuEngine()), []) for name in large_from_px}
    for time_s in np.arange(0, DURATION_S, 1 / FPS).tolist():
        picture, appearances = film.frame(time_s)
        truth += film.truth(time_s, appearances)
        for name, (watch, engine, passes) in trials.items():
            with patch.object(closeups, "LARGE_FRAME_PX", large_from_px[name]):
                passes += watch.see(TimedFrame(picture, time_s, Place(), None), engine)
    for name, (watch, engine, passes) in trials.items():
        trails = [np.array(each.track.trail) for each in passes + watch.finish() if is_a_pass(each.track)]
        print(f"{name}: {engine.detect.call_count / DURATION_S / FPS:.1f} runs of the detector a frame")
        print(f"  {count_errors([np.array(truth)], [trails], closeups.MAX_ZOOM)}")


if __name__ == "__main__":
    main()
