"""How long a report takes to open, and to finish drawing after each change of view.

python benchmarks/report_speed.py warehouse/ces2016/report.html
"""

import shutil
import sys
from pathlib import Path
from time import perf_counter

from playwright.sync_api import sync_playwright

# Every tab, in every geography, everywhere and in one place. Each time ends after a paint.
TIMES = """async () => {
    const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const times = {};
    for (const [geography, { ids }] of geographies) {
        for (const place of ["", [...places.keys()].at(-1) ?? ""]) {
            for (const view of Object.keys(VIEWS).filter((name) => VIEWS[name].exists)) {
                const start = performance.now();
                go({ view, geography, place, area: ids[0] });
                do await painted(); while (charts.some((chart) => !chart.width));
                times[`${view}, ${geography} ${place}`] = (performance.now() - start) / 1000;
            }
        }
    }
    return times;
}"""

if __name__ == "__main__":
    report = Path(sys.argv[1]).absolute()
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, start = browser.new_page(offline=True), perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector("#title")
        print(f"{report.stat().st_size / 1e6:.1f} MB, open in {perf_counter() - start:.2f} s")
        times = sorted(page.evaluate(TIMES).items(), key=lambda each: -each[1])
    print(f"Median change of view: {times[len(times) // 2][1]:.2f} s. The slowest:")
    print(*(f"  {name}: {seconds:.2f} s" for name, seconds in times[:5]), sep="\n")
