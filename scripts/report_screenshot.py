"""Makes the README's picture from the demo's report, in which every patient is synthetic.

hf-dynpl demo && python scripts/report_screenshot.py hf-dynpl-demo/report.html
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from hf_dynpl.models.wording import SYNTHETIC_NOTICE

PICTURE = Path(__file__).parents[1] / "docs/images/report.png"


def main(report: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1366, "height": 800})
        page.goto(report.resolve().as_uri())
        if SYNTHETIC_NOTICE not in page.inner_text(".masthead"):
            raise SystemExit(f"{report} is not from a model of synthetic data. Use the demo's report.")
        page.locator(".choose:visible").nth(1).click()
        picture = Image.open(io.BytesIO(page.screenshot()))
    PICTURE.parent.mkdir(exist_ok=True)
    picture.convert("RGB").quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).save(
        PICTURE, optimize=True
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
