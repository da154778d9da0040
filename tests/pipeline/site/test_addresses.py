from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.site.addresses import address


@pytest.mark.parametrize("password", ["p@ss", "a#b", "a/b", "100%", "1/2", "a?b:c", "grüß"])
def test_password_works_typed_raw_or_encoded(password):
    for typed in (password, quote(password, safe="")):
        url = urlsplit(address(f"rtsp://viewer:{typed}@192.0.2.10:554/main?channel=1"))
        assert (unquote(url.password), url.hostname, url.path) == (password, "192.0.2.10", "/main")


@given(st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1))
def test_variable_is_taken_as_it_is(password):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECRET", password)
        url = urlsplit(address("rtsp://viewer:${SECRET}@camera/main"))
    assert (unquote(url.password), url.hostname) == (password, "camera")


@pytest.mark.parametrize("url", ["http://192.0.2.10:80/a@b.m3u8", "rtsp://camera/user=a@b", "rtsp://[::1]:554/a"])
def test_address_without_a_password_is_left_alone(url):
    assert address(url) == url
