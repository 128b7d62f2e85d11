"""However large a capture is, the page holds only about what is in view, and all can be reached."""

from playwright.sync_api import expect

from tests.support.browser import panel, show
from tests.support.dashboard import button, call, result
from tests.support.entries import request
from tests.support.tap import wait_for


def drawn_characters(page):
    return page.locator("#panel").evaluate("panel => panel.textContent.length")


def scroll_until(page, words):
    script = """(panel, words) => {
        panel.scrollTop = panel.scrollHeight;
        return panel.textContent.includes(words);
    }"""
    wait_for(lambda: page.locator("#panel").evaluate(script, words), words)


def test_a_huge_result_is_clamped_and_its_end_can_be_reached(agent, page):
    log = "".join(f"{number} {'x' * 90}\n" for number in range(50_000))
    agent.send(request("go", [call("Bash")], [result(f"{log}the very end")]))
    agent.tap.rows(1)

    messages = show(page, 1, "messages")
    assert drawn_characters(page) < 5000
    button(messages, "Show all 50,001 lines").click()
    scroll_until(page, "the very end")
    assert drawn_characters(page) < 200_000


def test_a_huge_diff_is_clamped_and_its_end_can_be_reached(agent, page):
    agent.send(request("a", system="Be brief."))
    rules = "\n".join(f"Rule {number}" for number in range(50_000))
    agent.send(request("a", "ok", "b", system=f"Be brief.\n{rules}"))

    button(panel(page, 2), "Show all 50,001 lines").click()
    scroll_until(page, "Rule 49999")
    assert page.locator(".line").count() < 2000


def test_one_changed_word_in_a_huge_line_is_what_shows(agent, page):
    half = "word " * 100_000
    agent.send(request("a", system=f"{half}before {half}"))
    agent.send(request("a", "ok", "b", system=f"{half}after {half}"))

    expect(panel(page, 2).locator(".line del")).to_have_text("before")
    assert drawn_characters(page) < 10_000


def test_the_last_of_thousands_of_messages_is_one_click_away(agent, page):
    turns = [f"turn {number}" for number in range(3001)]
    agent.send(request(*turns, [call("Read")], [result("the last result")]))
    agent.tap.rows(1)

    show(page, 1, "messages").get_by_role("link", name="Jump to the last").click()
    expect(page.locator("#panel").get_by_text("the last result")).to_be_in_viewport()
    assert page.locator(".message").count() < 100


def test_hundreds_of_scattered_edits_are_drawn_as_they_are_reached(agent, page):
    def history(old):
        turns = ["go"]
        for number in range(300):
            turns += [[call("Read", f"c{number}")], [result(f"{old} {number}", f"c{number}")]]
        return request(*turns)

    agent.send(history("contents"))
    agent.send(history("cleared"))
    agent.tap.rows(2)
    page.goto(f"{agent.tap.dashboard_url}#request=2&against=1")
    expect(page.locator(".change").first).to_be_visible()
    assert page.locator(".change").count() < 50
    scroll_until(page, "cleared 299")


def test_arguments_nested_too_deeply_to_lay_out_are_shown_as_written(agent, page):
    function = {"name": "deep", "arguments": '{"a":' + "[" * 50_000 + "]" * 50_000 + "}"}
    asked = {"role": "assistant", "tool_calls": [{"id": "c", "function": function}]}
    agent.send({"model": "gpt-5", "messages": [asked]}, path="/v1/chat/completions")
    agent.tap.rows(1)
    expect(show(page, 1, "messages").locator(".arguments")).to_contain_text('{"a":[[[')
