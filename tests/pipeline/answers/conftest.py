import pytest

from pipeline.store.folder import writing


@pytest.fixture
def store(tmp_path):
    with writing(tmp_path / "run") as connection:
        yield connection
