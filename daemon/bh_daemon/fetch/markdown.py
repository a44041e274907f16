"""A page's main content as Markdown, the same for HTML off the wire and for a browser's tab."""

import re
from contextlib import suppress
from functools import cache
from urllib.parse import urljoin

import turbohtml
from turbohtml import Document, Element, Markdown, Text

from bh_daemon import masking

# Prose is left unescaped: its reader is a model or grep, and `__init__` must stay `__init__`.
_STYLE = Markdown(
    escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
    tables=Markdown.Tables(cell_blocks="text"),
    inline=Markdown.Inline(sup="^"),
)
_NOT_CONTENT = "script, style, template, svg, canvas, datalist, dialog:not([open]), [hidden]:not([hidden=until-found])"
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_MAIN = "main, [role=main]"
_NAVIGATION = "nav, [role=navigation], [role=search], search"
_SITE_FRAME = "header, footer, [role=banner], [role=contentinfo]"
_MAYBE_MENU = (
    "aside, [role=complementary], [role=menubar], #nav, #menu, #sidebar, #header, #footer, "
    ".nav, .navbar, .navigation, .menu, .sidebar, .breadcrumb, .breadcrumbs, .footer"
)
_SECRET_FIELD = (
    "[type=password i], [autocomplete*=password i], [autocomplete*=one-time-code i], "
    "[autocomplete*=cc-number i], [autocomplete*=cc-csc i]"
)
_ABOVE_ALL = "h1, dialog, [role=dialog], [role=alertdialog], [role=alert]"
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight-source|highlight)-(?!default|none)([\w+#]+)")
_MAY_HOLD_SECRET = re.compile("[=@%]|eyJ")
_CODE_OR_GAP = re.compile(r"^[ >\d.-]*(```+)[\w+#]*\n.*?(?:^[ >]*\1$|\Z)|\n(?: *(?:- +)?\n)+", re.MULTILINE | re.DOTALL)
_WHITESPACE = re.compile(r"[ \t\r\n\f]+")
_TABLE_PARTS = ("table", "thead", "tbody", "tfoot", "colgroup", "tr", "td", "th")
_TERMINAL_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def parse(html: str) -> Document:
    return turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)


def visible_body(page: Document) -> Element:
    """The page's body, from which all that its markup alone hides is removed."""
    body = page.select_one("body, frameset") or Element("body")
    for shadow in body.select("template[shadowrootmode]"):
        shadow.replace_with(*turbohtml.parse_fragment(shadow.inner_html).children)
    body.remove(_NOT_CONTENT)
    for element in body.select("[style]"):
        if _HIDING_STYLE.search(element.attr("style") or ""):
            element.extract()
    for fallback in body.select("noscript"):
        if "javascript" in (text := fallback.text).lower() and len(text) < 300:
            fallback.extract()
    return body


def convert(page: Document, body: Element, url: str, *, whole: bool = False, reveal: bool = False) -> str:
    """Markdown of the visible body's main content or, with `whole`, of all of it. It uses the page up."""
    if not whole:
        body = _main_content(body)
    base = page.select_one("base[href]")
    with suppress(ValueError):
        url = urljoin(url, base.attr("href") if base else "")
    _spell_out_fields(body)
    _tidy_links(body, url, reveal)
    _tidy_blocks(body)
    text = printable(body.to_markdown(_STYLE))
    if "\n\n\n" in text or "- \n" in text:  # what icons and empty boxes leave
        text = _CODE_OR_GAP.sub(lambda found: found[0] if found[1] else "\n\n" if "\n\n" in found[0] else "\n", text)
    return text


def printable(text: str) -> str:
    """Text that cannot command a terminal."""
    return _TERMINAL_CONTROLS.sub("", text)


def text_length(element: Element) -> int:
    return sum(map(len, element.text.split()))


def _main_content(body: Element) -> Element:
    """When in doubt a part stays: a stray menu costs a few tokens, and a lost paragraph is a wrong result."""
    clutter = body.select(_NAVIGATION)
    clutter += [part for part in body.select(_SITE_FRAME) if not _in_article(part) and not part.select_one("h1")]
    clutter += [part for part in body.select(_MAYBE_MENU) if not _in_article(part) and _is_mostly_links(part)]
    clutter = _outermost([part for part in clutter if not part.select_one(f"{_MAIN}, article")])
    size = len(body.text.strip()) - sum(len(part.text) for part in clutter)
    if size < 200 and text_length(body) == sum(map(text_length, clutter)):  # the page is nothing else
        return body
    for part in clutter:
        part.extract()
    mains = _outermost(body.select(_MAIN))
    if sum(len(main.text) for main in mains) * 4 <= size:
        return body
    wanted = f"{_MAIN}, article, {_ABOVE_ALL}"
    has_title = any(main.select_one("h1") for main in mains)
    parts = [part for part in _outermost(body.select(wanted)) if not (has_title and part.tag == "h1")]
    if len(parts) == 1:
        return parts[0]
    content = Element("div")
    content.extend(parts)
    return content


def _in_article(part: Element) -> bool:
    return part.closest(f"{_MAIN}, article, section") is not None


def _is_mostly_links(part: Element) -> bool:
    return not part.select_one("h1, pre") and sum(map(text_length, part.select("a"))) * 2 > text_length(part)


def _outermost(parts: list[Element]) -> list[Element]:
    chosen = dict.fromkeys(parts)
    return [part for part in chosen if not any(ancestor in chosen for ancestor in part.ancestors)]


def _spell_out_fields(body: Element) -> None:
    for field in body.select("input, select, textarea"):
        kind = (field.attr("type") or "").lower()
        secret = field.matches(_SECRET_FIELD) or masking.is_secret(field.attr("name") or field.attr("id") or "")
        if kind == "hidden" or secret:
            value = ""
        elif kind in ("checkbox", "radio"):
            value = "[ ]" if field.attr("checked") is None else "[x]"
        elif field.tag == "select":
            value = ", ".join(option.text for option in field.select("option[selected]") or field.select("option")[:1])
        else:
            value = field.text or field.attr("value") or ""
        field.replace_with(Element("pre", None, [Text(value)]) if "\n" in value.strip() else Text(f" {value} "))
    for control in body.select("button, label"):
        control.insert_before(Text(" "))
        control.insert_after(Text(" "))


def _tidy_links(body: Element, url: str, reveal: bool) -> None:
    for frame in body.select("iframe, frame"):
        name = Text(frame.attr("title") or "frame")
        frame.replace_with(Element("a", {"href": src}, [name]) if (src := frame.attr("src")) else Text(""))
    for link in body.select('a[href^="#"]'):
        if link.text.strip() in ("¶", "#", "§", "🔗", ""):  # a heading's permalink
            link.remove(":not(img)").set_text("")
    leads_nowhere = 'a[href^="#"]:not([href^="#/"], [href^="#!"]), a[href^="javascript:" i], a[href^="data:" i]'
    body.strip_tags(leads_nowhere)
    for image in body.select('img:not([src]), img[src^="data:" i], img[src^="blob:" i], img[alt=""]'):
        image.replace_with(Text(image.attr("alt") or ""))
    for titled in body.select("a[title], img[title]"):
        del titled.attrs["title"]

    @cache
    def resolved(link: str) -> str:
        try:
            return link if link.startswith(("https://", "http://")) else urljoin(url.partition("#")[0], link)
        except ValueError:
            return link

    def absolute(link: str) -> str:
        link, sign, fragment = link.strip().partition("#")
        link = resolved(link) + sign + fragment
        return link if reveal or not _MAY_HOLD_SECRET.search(link) else masking.mask(link)

    body.rewrite_links(absolute)


def _make_bare(table: Element) -> None:
    table.strip_tags("span")
    table.normalize()
    for part in [table, *table.select("*")]:
        for name in set(part.attrs) - {"rowspan", "colspan", "href", "src", "alt"}:
            del part.attrs[name]
        for text in () if part.closest("pre") else part.children:
            if isinstance(text, Text):
                words = _WHITESPACE.sub(" ", text.data)
                if part.tag in _TABLE_PARTS:
                    words = words if text.previous_sibling and part.tag in ("td", "th") else words.lstrip(" ")
                    words = words if text.next_sibling else words.rstrip(" ")
                text.data = words


def _tidy_blocks(body: Element) -> None:
    for table in body.select("table"):
        laid_out = table.select_one("table, pre, h1, h2, h3") and not table.select_one(":scope > * > tr > th")
        if laid_out or table.attr("role") in ("presentation", "none"):  # a row of pipes cannot hold an article
            for part in [table, *table.select(":scope > *, :scope > * > tr, :scope > * > tr > *")]:
                part.tag = "div"
            continue
        if table.select_one("[rowspan], [colspan]"):  # pipes cannot span, so it stays HTML: bare HTML
            _make_bare(table)
        if caption := table.select_one(":scope > caption"):
            caption.tag = "p"
            table.insert_before(caption)
    for block in body.select("pre"):
        code = block.select_one("code")
        marked = [code, block, block.parent, block.parent and block.parent.parent]
        classes = " ".join(each.attr("class") or "" for each in marked if isinstance(each, Element))
        if language := _LANGUAGE.search(classes):
            (code or block.wrap_children(Element("code"))).attrs["class"] = f"language-{language[1]}"
