# SPDX-License-Identifier: GPL-2.0-or-later
"""Opening a page in Chromium, to see what a reader's browser makes of it."""
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path


@dataclass
class Page:
    """The document as Chromium built it."""

    text: str = ""
    elements: list[tuple[str, dict[str, str | None]]] = field(default_factory=list)

    def count(self, tag: str) -> int:
        return sum(name == tag for name, _ in self.elements)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.page = Page()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.page.elements.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        if self.lasttag != "style":
            self.page.text += data


def open_page(html: str, screenshot: Path | None = None) -> Page:
    """Fails if the page has a script, refers to anything outside itself, or logs an error."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "page.html")
        file.write_text(html)
        done = subprocess.run(
            ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             "--enable-logging=stderr", f"--user-data-dir={folder}/profile",
             *(["--no-sandbox"] if os.geteuid() == 0 else []),
             *([f"--screenshot={screenshot}", "--window-size=1100,1600"] if screenshot else []),
             "--dump-dom", file.as_uri()], capture_output=True, text=True, timeout=120, check=True)
    assert [line for line in done.stderr.splitlines() if ":CONSOLE" in line] == []
    reader = _Reader()
    reader.feed(done.stdout)
    assert reader.page.count("h1") == 1
    for tag, attributes in reader.page.elements:
        assert tag != "script" and not {"src", "href"} & set(attributes)
        assert not any(name.startswith("on") for name in attributes)
    return reader.page
