"""The programs that some tests need, and that pip does not install."""

import os
import shutil
from contextlib import contextmanager

import pytest

_QUIET = ("background-networking", "component-update", "sync", "gpu", "quic", "dev-shm-usage")


def required(*names):
    """The path of the first of these on the PATH. Without one, the test is skipped, but not in CI."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{names[0]} is not installed")
    return found


@contextmanager
def chromium():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = required("chromium", "chromium-browser", "google-chrome")
    for flag in ("--headless", "--no-first-run", "--window-size=1280,1000", *(f"--disable-{each}" for each in _QUIET)):
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(required("chromedriver"))) as driver:
        yield driver
