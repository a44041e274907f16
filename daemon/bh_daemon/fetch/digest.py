"""What some HTML has to read, and whether it is the page at all. It imports little: workers load it."""

import re
from dataclasses import dataclass

from turbohtml import Document, Element, Text

from bh_daemon.fetch import markdown

BOT_WALL = "bot_wall_detected"
EMPTY_SHELL = "empty_html_shell"

SHELL_CHARACTERS = 200
_WALL_CHARACTERS = 1000  # an article about such walls is longer
_SCRIPT = 'script:not([type]), script[type=""], script[type=module i], script[type$="script" i]'
_WALL_TITLE = re.compile(
    r"just a moment|attention required|pardon our interruption|ddos-guard|vercel security checkpoint"
    r"|human verification|making sure you.re not a bot|robot check|are you a (ro)?bot",
    re.IGNORECASE,
)
_WALL_WORDS = re.compile(
    r"(verify(ing)?|confirm|prove) (that )?you( are|.re) (a )?(human|not a (ro)?bot)"
    r"|checking (your browser|if the site connection is secure)|enable javascript and cookies to continue"
    r"|unusual traffic from your",
    re.IGNORECASE,
)
_WALL_PARTS = (
    "#challenge-form, #challenge-running, #cf-challenge-running, .cf-browser-verification, #px-captcha, "
    '[src*="captcha-delivery.com"], iframe[src*="_Incapsula_Resource"]'
)
_PLACEHOLDER = r"Loading(?: \w+){0,3} ?(?:\.\.\.|…|&hellip;|&#8230;)\s*"
_PLACEHOLDER_IN_MARKUP, _PLACEHOLDER_TEXT = re.compile(f"{_PLACEHOLDER}<"), re.compile(rf"\s*{_PLACEHOLDER}")
_BLOCK = "div, p, li, dd, td, section, article, main, body"
_NO_PLACEHOLDER = (
    "pre, code, samp, kbd, blockquote, button, select, textarea, nav, aside, header, footer, .sr-only, .visually-hidden"
)


@dataclass
class Reading:
    content: str | None = None
    text: str | None = None
    title: str = ""
    kind: str | None = None  # BOT_WALL or EMPTY_SHELL
    refreshes_to: str | None = None


def digest(html: str, url: str, want: frozenset[str], whole: bool, reveal: bool) -> Reading:
    page = markdown.parse(html)
    title = page.select_one("head > title")
    reading = Reading(title=markdown.printable(" ".join(title.text.split())[:300]) if title else "")
    scripted = page.select_one(_SCRIPT) is not None
    body = markdown.visible_body(page)
    words = ""
    for string in body.stripped_strings:
        if len(words := f"{words} {' '.join(string.split())}") > _WALL_CHARACTERS:
            break
    if len(words) < _WALL_CHARACTERS and _is_wall(page, reading.title, words):
        reading.kind = BOT_WALL
    elif len(words) < SHELL_CHARACTERS:
        reading.kind = EMPTY_SHELL if scripted else None
        if (refresh := page.meta_refresh(url)) and refresh[1] != url:
            reading.refreshes_to = refresh[1]
    elif scripted and _awaits_content(html, body):
        reading.kind = EMPTY_SHELL
    if "text" in want:
        reading.text = markdown.printable(body.to_text())
    if "content" in want:
        reading.content = markdown.convert(page, body, url, whole=whole, reveal=reveal)
    return reading


def _is_wall(page: Document, title: str, words: str) -> bool:
    form_with_captcha = page.select_one("input[type=password], input[type=email], textarea:not([name*=response])")
    says_so = _WALL_WORDS.search(words) and not form_with_captcha
    return bool(says_so or _WALL_TITLE.prefixmatch(title) or page.select_one(_WALL_PARTS))


def _awaits_content(html: str, body: Element) -> bool:
    """Whether a part of it is marked busy, or says only "Loading…". The markup is quicker to search than the tree."""
    parts: list[Element | Text] = [*body.select("[aria-busy=true i]")] if "aria-busy" in html else []
    if _PLACEHOLDER_IN_MARKUP.search(html):
        texts = [node for node in body.descendants if isinstance(node, Text) and _PLACEHOLDER_TEXT.fullmatch(node.data)]
        blocks = {text.closest(_BLOCK): text for text in texts}
        parts += [text for block, text in blocks.items() if block and _PLACEHOLDER_TEXT.fullmatch(block.text)]
    return any(not part.closest(_NO_PLACEHOLDER) for part in parts)
