"""Print the path of a Chromium for the browser tests, installing one if there is none."""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

NAMES = ["chromium", "chromium-browser", "google-chrome"]
MAC = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"


def installed():
    """The path of a Chromium or Chrome on this machine, or None."""
    for name in [os.environ.get("CHROMIUM", ""), *NAMES, MAC]:
        if path := shutil.which(name):
            return path
    with sync_playwright() as playwright:
        return shutil.which(playwright.chromium.executable_path)


def installers():
    """The commands that may install one, best first."""
    # Debian's package brings the system libraries too, which a bare container lacks.
    if os.geteuid() == 0 and shutil.which("apt-get"):
        install = "DEBIAN_FRONTEND=noninteractive apt-get install -qq -y chromium"
        yield ["sh", "-c", f"apt-get update -qq; {install}"]
    yield [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]


def main():
    path = installed()
    for command in installers():
        if path:
            break
        print("Installing Chromium for the browser tests:", *command, file=sys.stderr)
        subprocess.run(command, stdout=sys.stderr, check=False)
        path = installed()
    if not path:
        print("No Chromium could be installed, so the browser tests will fail.", file=sys.stderr)
    print(path or "")


if __name__ == "__main__":
    main()
