"""The page in Debian's Firefox, which Playwright cannot drive, through its own Marionette port."""

import json
import shutil
import socket
import subprocess
import time

import numpy as np
import pytest
import report_examples as examples
from matplotlib.image import imread

from stickbreak import report

pytestmark = pytest.mark.thorough


def eventually(find):
    for _ in range(600):
        if found := find():
            return found
        time.sleep(0.1)
    raise AssertionError("Firefox did not get there in a minute")


class Marionette:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.send("NewSession")

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert error is None
        return (result or {}).get("value")

    def value(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll('{selector}')].map((e) => e.innerText)")

    def act(self, command, selector, **parameters):
        (id,) = self.send("FindElement", using="css selector", value=selector).values()
        self.send(command, id=id, **parameters)

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))


@pytest.fixture
def firefox(tmp_path):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not on PATH")
    (profile := tmp_path / "profile").mkdir()
    settings = {"marionette.port": 0, "browser.download.folderList": 2}
    settings |= {"browser.download.dir": str(tmp_path)}
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in settings.items())
    (profile / "user.js").write_text("".join(lines))
    command = [path, "--headless", "--marionette", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = eventually(lambda: [f.read_text() for f in profile.glob("MarionetteActivePort")])
            with socket.create_connection(("127.0.0.1", int(port[0])), 60) as link:  # noqa: SIM117
                with link.makefile("rwb") as stream:
                    yield Marionette(stream)
        finally:
            process.terminate()


@pytest.mark.parametrize("width", [1280, 500])  # Its window can be no narrower.
def test_a_reader_searches_follows_a_dot_saves_it_and_goes_back(firefox, tmp_path, width):
    content = examples.explained(examples.topics())
    path = tmp_path / "report.html"
    path.write_text(report.render(content, passages=examples.passages(content)), "utf-8")
    firefox.send("SetWindowRect", width=width, height=800)
    firefox.send("Navigate", url=path.as_uri())
    firefox.act("ElementSendKeys", "#query", text='"Ship3."')
    assert firefox.texts("#results a") == ["ship"]

    firefox.act("ElementClick", "nav [href='#time']")
    firefox.act("ElementClick", "#time .tools :nth-child(2)")
    (picture,) = eventually(lambda: [f for f in tmp_path.glob("*.png") if f.stat().st_size])
    is_line = np.abs(255 * imread(picture)[..., :3] - [0x14, 0x65, 0x7D]).max(axis=2) < 30
    assert is_line.any(axis=0).mean() > 0.6

    firefox.value("scrollBy(0, 40)")
    before = firefox.value("scrollY")
    firefox.act("ElementClick", "#time .dot")
    assert firefox.texts(".current figcaption b") == ["Minute 0", "Minute 3"]
    firefox.send("Back")
    assert (firefox.value("scrollY"), firefox.texts(".current")) == (
        pytest.approx(before, abs=1),
        [],
    )
