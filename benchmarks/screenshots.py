"""Take the manual's screenshots of a running workbench, which should serve the demo's files."""

import argparse
import os
import shutil
import time
from pathlib import Path
from urllib.parse import urlencode

from selenium import webdriver

NOTE = (
    "The boy has short fingers, poor muscle tone and yellowish skin. "
    "His parents report hearing loss, but no seizures and no fever."
)
QUERY = {"text": "Cloudy lens in children, but no fever"}


def open_browser(width: int = 1280, height: int = 940) -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    flags = ["headless=new", "no-proxy-server", "disable-component-update"]
    for flag in flags + ["no-sandbox"] * (os.name == "posix" and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    chrome = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
    chrome.set_window_size(width, height)
    return chrome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("link", help="as the server printed it")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, nargs=2, default=[1280, 940])
    parser.add_argument("--view", default=urlencode(QUERY), help="the explorer's, after the #")
    args = parser.parse_args()
    with open_browser(*args.size) as chrome:
        chrome.implicitly_wait(30)
        chrome.get(args.link)
        address = args.link.rpartition("/")[0]
        chrome.get(f"{address}/review")
        chrome.find_element("id", "reviewer").send_keys("demo\n")
        chrome.find_element("css selector", "#details h3")
        chrome.find_element("css selector", "[value=uncertainty]").click()
        webdriver.ActionChains(chrome).send_keys(webdriver.Keys.ESCAPE, "jj").perform()
        time.sleep(2)
        chrome.save_screenshot(args.folder / "review.png")
        chrome.get(f"{address}/link")
        chrome.find_element("css selector", "textarea").send_keys(NOTE)
        time.sleep(2)
        chrome.find_element("id", "text-pane").screenshot(str(args.folder / "link.png"))
        chrome.get(f"{address}/explore#{args.view}")
        chrome.find_element("css selector", "#map .hit")
        chrome.save_screenshot(args.folder / "explore.png")


if __name__ == "__main__":
    main()
