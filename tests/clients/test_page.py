"""The page, in Chromium, against a real daemon."""

import io
import shutil
import time
import wave
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from browsing import SIZES, VIEWS, Network, serving
from live import in_process, keyboard, wait_for
from sff import style_bytes, trio
from sideman_clients.bench.rig import daemon

NO_NETWORK = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
HOSTILE = "<img src=x onerror=alert(1)> " + "Long " * 12 + "Song"
CHART = f"Title: {HOSTILE}\nKey: C\n[A]\n|: C | F#m7b5 B7b9 | F | G :|\n[B]\nAm | Dm | G7 | C\n"
# What is too small to touch, or lies outside the screen though no list scrolls it into view
MISFITS = """() => [...document.querySelectorAll("button, a, input, select, .key")].filter((it) => {
  const { width, height, top, right, bottom } = it.getBoundingClientRect();
  const isOutOfReach = !it.closest(".scroll, dialog") && (bottom > innerHeight + 1 || top < 0);
  return width && (isOutOfReach || right > innerWidth + 1 || Math.min(width, height) < 43.9);
}).map((it) => it.outerHTML.slice(0, 99))"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=NO_NETWORK)


@pytest.fixture
def visit(browser):
    """Opens an address as a new visitor. No page may raise, break its policy, or look outside."""
    problems = []

    def open_page(address, size="laptop", **options):
        viewport = dict(zip(("width", "height"), SIZES[size], strict=True))
        page = stack.enter_context(browser.new_context(viewport=viewport, **options)).new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and problems.append(said))
        page.on("request", lambda asked: "127.0.0.1" in asked.url or problems.append(asked.url))
        page.goto(address)
        return page

    with ExitStack() as stack:
        yield open_page
    assert problems == []


@contextmanager
def on_stage(visit, size="laptop", **options):
    with in_process(**options) as band, serving(band.client) as address:
        page = visit(address, size)
        expect(page.locator("body.live")).to_be_visible()
        yield band, page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, view):
    page.get_by_role("link", name=view, exact=True).click()


def shows(page, selector, text):
    expect(page.locator(selector).first).to_contain_text(text)


def test_a_newcomer_plays_and_leads_the_band_on_a_phone(visit, tmp_path):
    with on_stage(visit, "phone", takes=tmp_path, silent_bars=0) as (band, page):
        shows(page, "#doing", "Play any tune on the keys below")
        expect(page.locator("#recording")).to_have_count(0)
        place = page.locator("#transport").bounding_box()
        page.click("#tempo")
        tempo = page.get_by_label("Beats a minute")
        tempo.fill("178")
        for key in ("Enter", "ArrowUp", "ArrowUp"):
            tempo.press(key)
        wait_for(lambda: band.client.status()["bpm"] == 180)
        band.client.set(bpm=170, mode="chords")  # so that no guess decides the chord
        expect(tempo).to_have_value("170")
        expect(tempo).to_be_focused()
        press(page, "Close")
        shows(page, "#tempo", "Tempo · set 170")

        page.get_by_role("button", name="Start").dblclick()
        shows(page, "#doing", "Playing Main")
        assert {beat["bpm"] for beat in band.of("beat")} == {170}
        assert page.locator("#transport").bounding_box() == place
        page.keyboard.press("a", delay=50)
        shows(page, "#chord", "C")
        press(page, "Main C")
        shows(page, "#doing", "Playing Main C")
        press(page, "Hold")
        page.keyboard.press("Space")
        shows(page, "#doing", "Holding")
        press(page, "Hold")
        go(page, "Chart")
        shows(page, ".bar .chords:has(span)", "C")
        press(page, "Ending")
        shows(page, "#doing", "Ending")
        go(page, "Play")
        page.click("#tempo")
        press(page, "Leave it to the band")
        wait_for(lambda: band.client.status()["clock"] == "follow")


def test_a_chord_is_named_at_once_with_no_beat_and_the_split_is_marked(visit):
    with on_stage(visit, style="block", key="C") as (band, page):
        page.keyboard.press("a", delay=50)
        shows(page, "#chord", "C")
        band.client.request("panic")
        band.client.set(style="pop", mode="split")
        expect(page.locator(".key.left b", has_text="A")).to_be_visible()
        shows(page, '[data-pitch="60"]', "split")
        for key in "sfh":
            page.keyboard.down(key)
        shows(page, "#chord", "Dm")


def test_songs_are_added_edited_listed_and_steered_and_two_pages_agree(visit, tmp_path):
    with on_stage(visit, songs=tmp_path / "songs") as (band, page):
        phone = visit(page.url + "#chart", "phone")
        go(page, "Songs")
        press(page, "Add")
        files = {"a.chart": CHART, "bad.abc": "%PDF"}
        page.locator("[type=file]").set_input_files(
            [{"name": k, "mimeType": "", "buffer": v.encode()} for k, v in files.items()]
        )
        shows(page, "dialog", "bad.abc: this is no kind of song file")
        press(page, "Close")
        page.get_by_label("Search songs").fill("onerror")
        press(page, f"More for {HOSTILE}")
        press(page, "Edit")
        page.get_by_label("Chart text").fill(CHART.replace("Dm", "Qm"))
        expect(page.locator("mark")).to_have_text("Qm")
        page.get_by_label("Chart text").fill(CHART.replace("Dm", "Dm9"))
        press(page, "Save")
        press(page, f"More for {HOSTILE}")
        with page.expect_download() as download:
            press(page, "Chart text")
        assert "Dm9" in Path(download.value.path()).read_text()
        press(page, "Remove")
        shows(page, "main", "No song matches")
        press(page, "Undo")
        expect(page.locator(".entry")).to_have_count(1)

        press(page, "Set lists")
        page.get_by_label("Name of a new set list").fill("Friday")
        press(page, "Make")
        press(page, "Add songs")
        for count, name in enumerate(("Alouette", HOSTILE, "Alouette"), 1):
            press(page, name)
            expect(page.locator("ol li")).to_have_count(count)
        press(page, "Close")
        press(page, f"Move {HOSTILE} up")
        shows(page, "ol li", HOSTILE)
        press(page, "Play the set")
        shows(phone, ".song", HOSTILE + "Next: Alouette")
        assert (phone.locator("img").count(), phone.evaluate(MISFITS)) == (0, [])

        phone.locator(".bar").nth(5).click()
        phone.get_by_label("Chord on beat 1").fill("Bb7")
        press(phone, "Correct")
        expect(page.locator(".bar").nth(5)).to_contain_text("B♭7")
        press(phone, "A semitone higher")
        shows(page, "#chart-key", "D♭")
        page.locator(".bar").nth(4).click()
        press(page, "Go here")
        shows(phone, ".here", "B♭m")
        page.locator(".bar").nth(5).click()
        press(page, "Loop from here…")
        page.locator(".bar").nth(7).click()
        expect(phone.locator(".looped")).to_have_count(3)
        assert band.client.status()["loop"] == "10-12"
        press(phone, "Next song")
        press(phone, "Next song")
        shows(page, ".song", "AlouetteThe last song")


def test_lyrics_and_takes(visit, tmp_path):
    with on_stage(visit, takes=tmp_path, lyrics="on", bpm=200, silent_bars=1) as (band, page):
        go(page, "Lyrics")
        for letter in "adgdhgda":
            page.keyboard.press(letter, delay=280)
        last = page.locator("#lines button").last
        words = last.inner_text()
        last.dblclick()
        shows(page, "#lyric li:last-child", f"{words} ✓")

        band.client.request("stop")
        go(page, "Takes")
        press(page, "Keep")
        shows(page, ".list", "Kept")
        page.click(".entry")
        with page.expect_download(timeout=90_000) as download:
            press(page, "Audio")
        with wave.open(io.BytesIO(Path(download.value.path()).read_bytes())) as audio:
            assert np.abs(np.frombuffer(audio.readframes(10**6), np.int16)).max() > 500
        page.get_by_label("Title of the song").fill("My idea")
        press(page, "Make a song")
        press(page, "Open")
        shows(page, "#song", "My idea")


def test_a_songwriter_shapes_saves_and_downloads_words_for_a_song(visit, tmp_path):
    with on_stage(visit, songs=tmp_path, lyrics="on") as (band, page):
        go(page, "Lyrics")
        page.get_by_label("Theme").fill("the last train")
        press(page, "Or write words for a song of the library")
        page.get_by_label("Search songs").fill("twinkle")
        press(page, "Twinkle, Twinkle, Little Star")
        page.locator(".line").first.click()
        expect(page.get_by_label("Theme")).to_have_value("the last train")
        words = page.get_by_label("Your words")
        words.fill("Tonight the train is running")
        shows(page, "#fit", "“Tonight” is stressed on “night”")
        shows(page, "#fit mark", "night")
        words.fill(typed := "<i>Café</i> lights and I\u2019m alone")
        page.reload()  # before the band has it
        page.locator(".line").first.click()
        expect(words).to_have_value(typed)
        words.press("Enter")
        shows(page, ".line", f"{typed} ✓")
        press(page, "lights")
        press(page, "Other lines")
        expect(page.locator("#lines button", has_text="lights").nth(2)).to_be_visible()
        assert page.evaluate(MISFITS) == []
        assert Axe().run(page).violations_count == 0

        phone = visit(page.url, "phone")
        phone.locator(".line").last.click()
        press(phone, "Chorus")
        phone.get_by_label("Your words").fill("Take me home and hold me tight")
        assert phone.evaluate(MISFITS) == []
        press(phone, "Close")
        shows(page, "#lyric li:last-child", "ChorusTake me home and hold me tight ✓")
        press(page, "Add a verse")
        expect(page.locator(".line")).to_have_count(12)
        band.client.lyrics()
        press(page, "Save")
        with page.expect_download(timeout=90_000) as download:
            press(page, "ChordPro")
        assert Path(download.value.path()).read_text().count("Take me") == 2
        page.get_by_label("Name in your songs").fill("Last Train")
        press(page, "Save the song")
        shows(page, "#writer", "Saved in Last Train")
        go(page, "Chart")
        shows(page, ".words", "Café")


DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_a_dropped_song_and_a_dropped_style_can_be_chosen(visit, tmp_path):
    with on_stage(visit, songs=tmp_path) as (band, page):
        page.evaluate(DROP, ["My Trio.STY", [*style_bytes({"Main A": trio()})]])
        press(page, "Use it")
        wait_for(lambda: "trio" in band.client.status()["style"].lower())
        page.evaluate(DROP, ["mine.chart", [*"Title: Café\nC | G".encode()]])
        press(page, "Open")
        shows(page, "#song", "Café")


def test_a_cut_connection_shows_soon_and_mends_itself_as_does_a_restart(visit, tmp_path):
    sockets = {name: f"ipc://{tmp_path}/{name[0]}" for name in ("control", "publish")}
    with ExitStack() as stack, ExitStack() as first_run:
        band = first_run.enter_context(in_process(style="block", **sockets))
        network = stack.enter_context(closing(Network(stack.enter_context(serving(band.client)))))
        page = visit(network.address)
        page.clock.install()
        page.reload()  # so that all of its timers are that clock's
        page.locator(".key").last.hover()
        page.mouse.down()
        expect(page.locator(".key.down")).to_have_count(1)
        network.is_cut = True
        time.sleep(0.1)  # for what was on its way
        page.clock.run_for(1900)
        assert "No connection" in page.inner_text("#doing")
        assert page.locator(".key.down").count() == 0
        wait_for(lambda: band.client.status()["sounding"] == 0)
        page.mouse.up()
        network.is_cut = False
        shows(page, "body.live #style", "Block")
        first_run.close()
        shows(page, "#doing", "The band is not running")
        with in_process(style="swing", **sockets):
            shows(page, "body.live #style", "Swing")


def test_a_phone_stays_paired_across_restarts_until_it_is_revoked(visit):
    with in_process() as band:
        with serving(band.client) as address:
            page = visit(address + "#setup")
            press(page, "Pair a phone")
            expect(page.get_by_alt_text("QR code")).to_be_visible()
            scanned = urlsplit(page.inner_text("#address"))
            bookmark = f"http://127.0.0.1:{scanned.port}/"
            expect(visit(bookmark, "phone").locator("h1")).to_have_text("This device is not paired")
            phone = visit(f"{bookmark}?{scanned.query}", "phone")
            shows(phone, "body.live", "Play any tune")
            (cookie,) = phone.context.cookies()
            assert cookie["expires"] > time.time() + 300 * 86_400
        shows(phone, "#doing", "No connection")
        with serving(band.client, urlsplit(address).port):
            shows(phone, "body.live", "Play any tune")
            reopened = visit(bookmark, "phone", storage_state={"cookies": [cookie]})
            shows(reopened, "body.live", "Play any tune")
            press(page, "Unpair every phone")
            expect(phone.locator("body.live")).to_have_count(0)
            press(page, "Pair a phone")
            shows(phone, "#doing", "no longer paired")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_every_screen_and_has_no_serious_fault_of_access(visit, scheme):
    with in_process(song="Amazing Grace") as band, serving(band.client) as address:
        page = visit(address, color_scheme=scheme, bypass_csp=True)  # for axe's script
        for view, content in zip(VIEWS, (".key", ".bar", ".entry", "p", "p", ".card"), strict=True):
            go(page, view)
            expect(page.locator(f"main {content}").first).to_be_visible()
            if view == "Songs":
                page.get_by_label("Search songs").fill("amazing")
                expect(page.locator(".entry")).to_have_count(1)
            for size in list(SIZES.values())[::-1] if scheme == "light" else ():
                page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
                wait_for(lambda: page.evaluate(MISFITS) == [])
            found = Axe().run(page).response["violations"]
            serious = [each for each in found if each["impact"] in ("serious", "critical")]
            assert [(view, each["id"], each["nodes"][0]["html"]) for each in serious] == []


def test_set_up_chooses_an_input_and_learns_a_pedal(jack, visit, tmp_path):
    (config := tmp_path / "c.toml").touch()
    with keyboard("desk") as send, on_stage(visit, config=config, api="jack") as (band, page):
        go(page, "Set-up")
        press(page, "desk:out")
        press(page, "Mute bass")
        page.get_by_label("Command").select_option("main C")
        press(page, "Learn")
        shows(page, "#doing", "Move a pedal")
        send([0xB0, 67, 127])
        shows(page, "[aria-label=Pedals] li", "cc 67 channel 1: main C")
        send([0x90, 62, 90])
        shows(page, "#life", "Heard D4")
    with keyboard("desk"), in_process(config) as band:
        assert band.client.status()["parts"]["bass"]["mute"]
    assert 'in = ["desk:out"]' in config.read_text()


def test_a_key_on_the_page_is_heard_from_the_synth(jack, visit, monkeypatch):
    import jack as jack_client

    for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"):
        monkeypatch.delenv(name, raising=False)
    options = ("--api", "jack", "--sound", "--device", "jack", "--stage", "--lyrics", "off")
    with daemon(*options, "--sync-start", "off") as band, closing(jack_client.Client("ear")) as ear:
        port, recorded = ear.inports.register("in"), []
        ear.set_process_callback(lambda _: recorded.append(port.get_array().copy()))
        ear.activate()
        ear.connect(ear.get_ports("sideman-sound", is_audio=True)[0], port)
        page = visit(band.process.stdout.readline().split()[1], "phone")
        key = page.locator('[data-pitch="69"]')
        key.hover(position={"x": 20, "y": 80})
        wait_for(lambda: len(recorded) > 5)
        assert np.abs(np.concatenate(recorded)).max() < 1e-4
        page.mouse.down()
        wait_for(lambda: sum(np.abs(each).max() > 0.003 for each in list(recorded)) > 8)
        sound = np.concatenate(recorded)
        loudest = np.abs(np.fft.rfft(sound)).argmax() * ear.samplerate / len(sound)
        assert loudest == pytest.approx(440, abs=8)
        band.process.kill()  # and the page's server goes with it
        shows(page, "#doing", "No connection")
