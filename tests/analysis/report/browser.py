"""Headless Chromium, for pages that the tests wrote."""

import os
import shutil
from importlib.util import find_spec

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1280,1000",
]


def missing():
    """Why there is no browser to test in, or None."""
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        return "needs chromium and chromedriver on PATH"
    return None if find_spec("selenium") else "needs selenium"


def start():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in _FLAGS + ["--no-sandbox"] * as_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # With the driver's path given, selenium downloads nothing.
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def resize(browser, width, height):
    """Windows have a least width, so a phone's has to be emulated."""
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def find(browser, selector):
    return browser.find_element("css selector", selector)


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.textContent)"
    return browser.execute_script(script, selector)


def sent(browser):
    return texts(browser, ".sent > div > .text")


def find_all(browser, selector):
    return browser.find_elements("css selector", selector)


def press(browser, *keys):
    """Types wherever the focus is."""
    from selenium.webdriver import ActionChains

    ActionChains(browser).send_keys(*keys).perform()


def turn_shown(browser):
    return int(texts(browser, "#where")[0].split()[1])


def in_view(browser, selector):
    """Whether the start of it is on the screen, with nothing over it."""
    script = """const found = document.querySelector(arguments[0]), { left, top } = found.getClientRects()[0];
        return found.contains(document.elementFromPoint(left + 2, top + 2))"""
    return browser.execute_script(script, selector)
