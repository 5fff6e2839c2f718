import pytest

from sideman.service.sound_drivers import RATE, routes


@pytest.mark.parametrize(
    ("device", "tried"),
    [
        (None, {"pulseaudio": None, "alsa": None, "jack": None}),
        ("pipewire", {"pipewire": None, "pulseaudio": None}),
        ("pipewire:speakers", {"pulseaudio": "speakers"}),
        ("alsa:hw:1", {"alsa": "plughw:1"}),
        ("alsa:hw:CARD=USB,DEV=0", {"alsa": "plughw:CARD=USB,DEV=0"}),
        ("alsa:hwaves", {"alsa": "hwaves"}),
        ("hw:1", {"pulseaudio": "hw:1", "alsa": "plughw:1"}),
    ],
)
def test_a_device_is_tried_through_the_drivers_that_can_reach_it(device, tried):
    found = routes(device, 10, "linux")
    names = [(each.driver, each.settings.get(f"audio.{each.driver}.device")) for each in found]
    assert names == [*tried.items()]


@pytest.mark.parametrize("buffer", [10, 20, 40, 200])
def test_each_driver_is_asked_for_the_buffer_in_its_own_way(buffer):
    def frames(route):
        return route.settings["audio.periods"] * route.settings["audio.period-size"]

    pulse, alsa, _ = routes(None, buffer, "linux")
    assert pulse.environment["PULSE_LATENCY_MSEC"] == str(buffer)
    assert 0.75 * buffer <= 1000 * frames(alsa) / RATE <= buffer
    wasapi = routes(None, buffer, "win32")[0]
    assert 10 * wasapi.settings["audio.periods"] == max(buffer, 20)
    assert frames(routes(None, buffer, "darwin")[0]) >= 4096


@pytest.mark.parametrize("platform", ["linux", "win32", "darwin"])
@pytest.mark.parametrize("buffer", [2, 500])
def test_the_limits_of_the_buffer_are_within_fluidsynths(platform, buffer):
    for route in routes(None, buffer, platform) + routes("pipewire", buffer, platform):
        assert 64 <= route.settings["audio.period-size"] <= 8192
        assert 2 <= route.settings["audio.periods"] <= 64
