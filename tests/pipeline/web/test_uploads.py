import struct
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.web.uploads import uploaded_picture
from workers.errors import InputError

JPEG, PNG = (cv2.imencode(suffix, np.full((20, 30, 3), 99, np.uint8))[1].tobytes() for suffix in (".jpg", ".png"))


@pytest.mark.parametrize("content", [JPEG, PNG])
def test_a_picture_is_read(content):
    assert uploaded_picture(content).shape == (20, 30, 3)


@pytest.mark.parametrize(
    "content",
    [
        JPEG.replace(struct.pack(">HH", 20, 30), struct.pack(">HH", 30_000, 30_000)),
        PNG.replace(struct.pack(">II", 30, 20), struct.pack(">II", 30_000, 30_000)),
    ],
)
def test_a_small_file_of_many_pixels_is_refused_unread(content):
    with pytest.raises(InputError, match="more than 25,000,000 pixels"):
        uploaded_picture(content)


@given(st.sampled_from([JPEG, PNG]), st.integers(0, 200), st.binary(max_size=12), st.booleans())
def test_a_damaged_picture_is_read_or_refused(content, at, damage, cut):
    with suppress(InputError):
        assert uploaded_picture(content[:at] + damage + (b"" if cut else content[at + len(damage) :])).shape[2] == 3
