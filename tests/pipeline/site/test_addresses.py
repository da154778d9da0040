from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.site.addresses import address
from pipeline.site.live import live_site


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


@pytest.mark.parametrize(
    "url",
    [
        "http://192.0.2.10:80/a@b.m3u8",
        "rtsp://camera/user=a@b",
        "rtsp://[::1]:554/a@b",
        "rtsp://nvr:554/live?password=my@hush",
        "rtsp://a:b@nvr/live?password=my@hush",
    ],
)
def test_at_sign_after_the_host_is_left_alone(url):
    assert address(url) == url


def test_camera_that_is_given_by_its_address_keeps_its_name_whatever_else_is_given():
    first, second = "rtsp://viewer:hush@nvr/hush/1", "rtsp://viewer:hush@nvr/hush/2"
    both, alone = (list(live_site(sources, None).site.cameras) for sources in ([first, second], [second]))
    assert both[1:] == alone
    assert "hush" not in str(both)
