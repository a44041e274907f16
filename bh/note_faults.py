"""What does not belong in a site note: pixels, narration and secrets."""

import re
from collections.abc import Iterator

from bh_daemon import masking

_NUMBER = r"\d{2,4}(?:\.\d+)?"
_PIXELS = re.compile(
    rf"\b(?:click|hover|tap|mouse[-_ ]?\w*)\w*(?: at| on)?[ (]+\d+(?:, ?| )\d+\b"
    rf"|\b(?:at|coordinates?|position|point):? \(?{_NUMBER}, ?{_NUMBER}\b(?!,\d|\s+(?:rows|items|bytes))"
    rf"|\({_NUMBER}, ?{_NUMBER}\)"
    rf"""|(?<![?&\w])(?:--)?x["']? ?[=: ] ?\d+\b.{{0,6}}\by["']? ?[=: ] ?\d+"""
    r"|\b\d+ ?(?:px|pixels) (?:from|below|above|left|right|down|up|to the)\b",
    re.IGNORECASE,
)
_REF = re.compile(r"(?<![\w#./=-])@?e\d+\b")
_NARRATION = re.compile(
    r"\b(?:I|[Ww]e)(?: (?:then|first|just|also|finally|had|have))? "
    r"(?:\w+[^e\W]ed|went|found|saw|got|ran|took|was|were|had|did|could(?:n't)?)\b"
    r"|\bI(?:'m|'ve|'ll| am| will)\b|\b[Ll]et me\b|(?i:\b(?:this (?:run|session|time)|yesterday|the user asked)\b)"
)
_SPOKEN_SECRET = re.compile(
    r"""\b(?:pass(?:word|phrase)?|secret|token|api[-_ ]?key)["'`*]*(?: is|:| =)? [`"'*]*([^\s`"'*]+)""", re.IGNORECASE
)
_KEY = re.compile(
    r"\b(?:[sp]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AKIA|AIza)[\w-]{12,}|BEGIN [A-Z ]*PRIVATE KEY"
)
_PLACEHOLDER = re.compile(r"<[^<>]{1,64}>|\$\{?[A-Za-z_]\w*\}?|\{[\w-]{1,64}\}|\.\.\.|…")
_VALUE = re.compile(r"[\w@!%+/~^-]{4,}")
_SELECTOR_OR_PATH = ("#", ".", "/", "[", "input")


def _holds_secret(line: str) -> bool:
    line = _PLACEHOLDER.sub("", line)
    # Masking goes by names alone, so it also hides the prose of "Cookie: set by the login form".
    for text in (line.lstrip("-*> \t"), *re.findall(r"`([^`]+)`", line)):
        hidden = set(_VALUE.findall(text)) - set(_VALUE.findall(masking.mask(text)))
        if any(f"={value}" in text or f'"{value}"' in text or _looks_made_up(value) for value in hidden):
            return True
    spoken = [value.rstrip(".,;)") for value in _SPOKEN_SECRET.findall(line)]
    told = any(_looks_made_up(value) and not value.startswith(_SELECTOR_OR_PATH) for value in spoken)
    return told or _KEY.search(line) is not None


def _looks_made_up(value: str) -> bool:
    return len(value) >= 20 or (len(value) >= 6 and any(character.isdigit() for character in value))


def faults(text: str) -> Iterator[dict[str, object]]:
    """Each names its line, and never quotes it: it may hold a secret."""
    for number, line in enumerate(text.split("\n"), 1):
        if _PIXELS.search(line) or _REF.search(line):
            fix = "Coordinates and refs do not last. Give a selector."
            yield {"line": number, "kind": "pixels", "fix": fix}
        if _NARRATION.search(line):
            yield {"line": number, "kind": "narration", "fix": "Say how the site works, not what one visit did."}
        if _holds_secret(line):
            yield {"line": number, "kind": "secret", "fix": "Put <a placeholder>, and say where the value comes from."}
