import tempfile
import time
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import REGISTRY

from pipeline.kafka.messages import Message
from pipeline.kafka.spool import Spool

DAY_S = 86_400


def lost(reason):
    return REGISTRY.get_sample_value("crosscam_records_lost_total", {"reason": reason})


def test_spool_erases_what_is_too_old_and_leaves_other_files_alone(tmp_path, monkeypatch):
    spool, before = Spool(tmp_path / "spool", 1e9), lost("spool_expired")
    spool.add([Message("topic", b"value")] * 3, DAY_S)
    Spool(tmp_path / "of another topic", 1e9).add([Message("other", b"value")], DAY_S)
    (tmp_path / "spool" / "notes.txt").touch()
    spool.expire()
    assert len(spool.files()) == 1
    later_s = time.time() + DAY_S + 1
    monkeypatch.setattr(time, "time", lambda: later_s)
    spool.expire()
    assert ([each.name for each in tmp_path.glob("*/*")], lost("spool_expired") - before) == (["notes.txt"], 4)


@given(st.integers(0, 80), st.integers(0, 80), st.binary(max_size=4))
def test_damaged_file_is_counted_as_lost_and_never_sent_changed(place, cut, damage):
    messages = [Message("topic", b"value", [("kind", b"heartbeat")], 0)] * 2
    with tempfile.TemporaryDirectory() as folder:
        spool, before = Spool(Path(folder) / "spool", 1e9), lost("spool_damaged")
        spool.add(messages, DAY_S)
        (path,) = spool.files()
        whole = path.read_bytes()
        path.write_bytes(damaged := whole[:place] + damage + whole[place + cut :])
        assert (spool.read(path), lost("spool_damaged") - before) == ((messages, 0) if damaged == whole else ([], 2))


def test_copy_that_a_file_manager_made_is_left_alone(tmp_path):
    spool = Spool(tmp_path / "spool", 1e9)
    spool.add([Message("topic", b"value")], 0)
    (path,) = spool.files()
    (copy := path.with_stem(f"{path.stem} (copy)")).write_bytes(path.read_bytes())
    spool.expire()
    assert list(path.parent.iterdir()) == [copy]
