"""Works a page in headless Chromium with pointer events, as a writer or as a rater, and saves its screenshots."""

import json
import shutil
import sys

from playwright.sync_api import expect, sync_playwright


def write(page):
    """Traces each template: the first with a stylus, after a false start, and the others with the mouse."""
    devtools, prompts = page.context.new_cdp_session(page), []
    expect(page.locator("#sheet")).to_be_visible()
    for width, height in ((740, 340), (360, 640), (800, 800)):
        page.set_viewport_size({"width": width, "height": height})
        page.screenshot(path=f"record-{width}.png")
        for part in ("#sheet", "#keep", "#prompt"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
    while task := page.evaluate("task.letter && task"):
        prompts.append(page.inner_text("#prompt"))
        frame = page.locator("#sheet").bounding_box()
        scale, device = frame["width"] / task["box"], "mouse" if task["saved"] else "pen"

        def send(kind, x, y, frame=frame, scale=scale, device=device):
            place = {"x": frame["x"] + x * scale, "y": frame["y"] + frame["height"] - y * scale}
            press = {"button": "left", "buttons": 1, "pointerType": device, "force": 0.5}
            press |= {"force": y / 40} if device == "pen" else {}
            devtools.send("Input.dispatchMouseEvent", {"type": kind, **place, **press})

        def trace(stroke, send=send):
            send("mousePressed", *stroke[0])
            for (x, y), (u, v) in zip(stroke, stroke[1:], strict=False):
                for share in (0.25, 0.5, 0.75, 1):
                    send("mouseMoved", x + (u - x) * share, y + (v - y) * share)
            send("mouseReleased", *stroke[-1])

        expect(page.locator("#keep")).to_be_disabled()
        if device == "pen":
            trace([(3, 3), (6, 6)])
            page.click("#keep")
            page.click("#back")
            expect(page.locator("#prompt")).to_have_text(prompts[-1])
            trace([(3, 3), (6, 6)])
            page.keyboard.press("r")
            # A palm comes down before the pen, and stays.
            page.reload()
            expect(page.locator("#sheet")).to_be_visible()
            palm = {"x": frame["x"] + frame["width"] - 9, "y": frame["y"] + frame["height"] - 9}
            devtools.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [palm]})
            page.wait_for_function("strokes.length === 1")
        for number, stroke in enumerate(task["template"]):
            page.screenshot(path=f"record-{number}.png")
            trace(stroke)
        if device == "pen":
            devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.click("#keep")
        expect(page.locator("#prompt")).not_to_have_text(prompts[-1])
        page.reload()
        expect(page.locator("#prompt")).not_to_be_empty()
    return prompts


def rate(page):
    """Two raters, who click at 20% and 80% of the slider, click Begin twice and reload after each letter."""
    answers = []
    page.on("response", lambda response: answers.append(response.url))
    for number, share in ((1, 0.2), (2, 0.8)):
        expect(page.locator("#begin")).to_be_visible()
        page.evaluate("part('begin').click(), part('begin').click()")
        expect(page.locator("#number")).to_have_text(f"You are rater {number}.")
        stranger = page.context.browser.new_page()
        stranger.goto(page.url)
        expect(stranger.locator("#welcome")).to_be_visible()
        stranger.close()
        while page.evaluate("task.strokes"):
            trial, slider = page.evaluate("task.trial"), page.locator("#rating").bounding_box()
            answers.append(page.evaluate("JSON.stringify(task)") + page.content())
            expect(page.locator("#next")).to_be_disabled()
            page.mouse.click(slider["x"] + share * slider["width"], slider["y"] + slider["height"] / 2)
            expect(page.locator("#next")).to_be_enabled(timeout=20_000)
            page.screenshot(path="rate.png")
            page.click("#next")
            page.wait_for_function(f"task.trial !== {trial}")
            page.reload()
            page.wait_for_function("task")
        for group in page.locator("fieldset").all():
            group.get_by_label("4").click()
        page.screenshot(path="questionnaire.png")
        page.get_by_text("Finish").click()
        expect(page.locator("#thanks")).to_be_visible()
        page.get_by_text("The next rater").click()
    return answers


with sync_playwright() as playwright:
    quiet = ["--disable-background-networking", "--disable-component-update"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
    page, faults = browser.new_page(viewport={"width": 800, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.goto(sys.argv[2])
    result = {"record": write, "rate": rate}[sys.argv[1]](page)
    assert not faults, faults
    print(json.dumps(result))
