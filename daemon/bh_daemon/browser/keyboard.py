"""Trusted key input, on the US layout."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

import trio

from bh_client.errors import Error, unknown
from bh_daemon.browser.frames import Session
from bh_daemon.cdp.connection import Json, Reply, gather

ALT, CONTROL, META, SHIFT = 1, 2, 4, 8


class Key(NamedTuple):
    key: str
    code: str = ""
    key_code: int = 0
    text: str = ""
    shifted: bool = False


def _layout() -> tuple[dict[str, Key], dict[str, str]]:
    rows = [(letter, letter.upper(), f"Key{letter.upper()}", ord(letter.upper())) for letter in string.ascii_lowercase]
    rows += [(str(digit), upper, f"Digit{digit}", 48 + digit) for digit, upper in enumerate(")!@#$%^&*(")]
    codes = "Semicolon Equal Comma Minus Period Slash Backquote BracketLeft Backslash BracketRight Quote"
    rows += zip(";=,-./`[\\]'", ':+<_>?~{|}"', codes.split(), [*range(186, 193), *range(219, 223)], strict=True)
    keys = {" ": Key(" ", "Space", 32, " "), "\n": Key("Enter", "Enter", 13, "\r"), "\t": Key("Tab", "Tab", 9)}
    for lower, upper, code, number in rows:
        keys[lower], keys[upper] = Key(lower, code, number, lower), Key(upper, code, number, upper, True)
    return keys, {lower: upper for lower, upper, _, _ in rows}


_CHARACTERS, _SHIFTED = _layout()
_MODIFIERS = {
    ALT: Key("Alt", "AltLeft", 18),
    CONTROL: Key("Control", "ControlLeft", 17),
    META: Key("Meta", "MetaLeft", 91),
    SHIFT: Key("Shift", "ShiftLeft", 16),
}
_CONTROLS = {"Backspace": 8, "Pause": 19, "CapsLock": 20, "Escape": 27, "Insert": 45, "Delete": 46, "ContextMenu": 93}
_CONTROLS |= dict(zip(["PageUp", "PageDown", "End", "Home"], range(33, 37), strict=True))
_CONTROLS |= {f"Arrow{way}": 37 + turn for turn, way in enumerate(["Left", "Up", "Right", "Down"])}
_CONTROLS |= {f"F{number}": 111 + number for number in range(1, 25)}
_NAMED = {name.lower(): Key(name, name, number) for name, number in _CONTROLS.items()}
_NAMED |= {key.code.lower(): key for key in _CHARACTERS.values() if not key.shifted}
_NAMED |= {key.key.lower(): key for key in _MODIFIERS.values()}
_NAMED |= {f"numpad{digit}": Key(str(digit), f"Numpad{digit}", 96 + digit, str(digit)) for digit in range(10)}
_NAMED |= {"numpadenter": Key("Enter", "NumpadEnter", 13, "\r"), "plus": _CHARACTERS["+"]}
_ALIASES = {"ctrl": "control", "cmd": "meta", "command": "meta", "option": "alt", "esc": "escape", "return": "enter"}
_ALIASES |= {"pgup": "pageup", "pgdn": "pagedown", "spacebar": "space", "win": "meta", "super": "meta"}
_ALIASES |= {f"{key.key.lower()}left": key.key.lower() for key in _MODIFIERS.values()}
_ALIASES |= {"del": "delete", **{way: f"arrow{way}" for way in ("left", "up", "right", "down")}}
# On macOS these shortcuts belong to the menu bar, which synthetic keys never reach.
_MAC_COMMANDS = {"a": "selectAll", "c": "copy", "x": "cut", "v": "paste", "z": "undo", "Z": "redo"}
_EMOJI_TRAIT = re.compile("[\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")  # a skin tone, or the tags of a region's flag
_SLOW_LINK_SECONDS = 0.03
_KEYS_PER_TRIP = 32


def _key(name: str) -> Key:
    if name in _CHARACTERS or (len(name) == 1 and name.isprintable()):
        return _CHARACTERS.get(name) or Key(name, text=name)
    plain = re.sub(r"[\s_-]", "", name.lower())
    if (key := _NAMED.get(_ALIASES.get(plain, plain))) is None:
        hint = "Give a key such as Enter, ArrowDown or Control+a; `type-text` types words."
        raise unknown("key", name, list(_NAMED), hint)
    return key


def parse_chord(chord: str, modifiers: int = 0) -> tuple[Key, int]:
    *held, last = (part.strip() or part for part in re.split(r"(?<=[^+])\+(?=.)", chord, flags=re.DOTALL))
    for name in held:
        bit = next((bit for bit, key in _MODIFIERS.items() if key == _key(name)), None)
        if bit is None:
            raise Error(
                "invalid_argument",
                f"{name[:40]!r} is not a modifier.",
                "Use Control, Shift, Alt or Meta, as in Control+a.",
            )
        modifiers |= bit
    key = _key(last)
    if modifiers & (CONTROL | META | ALT) and key.code.startswith("Key"):  # Control+A means no Shift
        key = _CHARACTERS[key.key.lower()]
    return _CHARACTERS[_SHIFTED[key.key]] if modifiers & SHIFT and key.key in _SHIFTED else key, modifiers


def _event(session: Session, key: Key, modifiers: int, *, down: bool) -> Reply:
    text = key.text if down and not modifiers & (CONTROL | META | ALT) else ""
    params: Json = {
        "type": "keyUp" if not down else "keyDown" if text else "rawKeyDown",
        "key": key.key,
        "code": key.code,
        "windowsVirtualKeyCode": key.key_code,
        "modifiers": modifiers | (SHIFT if key.shifted else 0),
        "text": text,
        "location": 1 if key in _MODIFIERS.values() else 0,
        "isKeypad": key.code.startswith("Numpad"),
    }
    if down and modifiers & META and key.key in _MAC_COMMANDS:
        params["commands"] = [_MAC_COMMANDS[key.key]]
    return session.post("Input.dispatchKeyEvent", params)


def post_chord(session: Session, key: Key, modifiers: int = 0) -> list[Reply]:
    bits = [bit for bit in _MODIFIERS if modifiers & bit]
    replies = [_event(session, _MODIFIERS[bit], sum(bits[: held + 1]), down=True) for held, bit in enumerate(bits)]
    own = sum(bit for bit, modifier in _MODIFIERS.items() if modifier == key)
    replies += [_event(session, key, modifiers | own, down=True), _event(session, key, modifiers, down=False)]
    return replies + [
        _event(session, _MODIFIERS[bits[held]], sum(bits[:held]), down=False) for held in reversed(range(len(bits)))
    ]


async def press(session: Session, chord: str) -> None:
    await gather(post_chord(session, *parse_chord(chord)))


async def insert(session: Session, text: str) -> None:
    await session.post("Input.insertText", {"text": text})


def _characters(text: str) -> Iterator[str]:
    """As a reader counts them: an accent, a joiner or a skin tone stays with its base, and a flag is one."""
    start = 0
    for end in range(1, len(text) + 1):
        last, following = text[end - 1], text[end : end + 1]
        flag = end - start == 1 and all("\U0001f1e6" <= half <= "\U0001f1ff" for half in (last, following))
        extends = following and (unicodedata.category(following)[0] == "M" or _EMOJI_TRAIT.prefixmatch(following))
        if not following or not (flag or extends or "\u200d" in (last, following)):
            yield text[start:end]
            start = end


async def type_text(session: Session, text: str, before_last: Callable[[], None]) -> None:
    """Each key waits for the last, since a page may move the focus between them; on a slow link, runs of keys do."""
    pending: list[Reply] = []
    per_trip, quickest = 1, float("inf")
    characters = list(_characters(text.replace("\r\n", "\n").replace("\r", "\n")))
    for number, character in enumerate(characters, 1):
        if number == len(characters):
            before_last()
        if key := _CHARACTERS.get(character):
            pending += post_chord(session, key)
        if key is None or len(pending) >= 2 * per_trip:
            started = trio.current_time()
            await gather(pending)
            if key is None:
                await insert(session, character)
            pending, quickest = [], min(quickest, trio.current_time() - started)
            per_trip = _KEYS_PER_TRIP if quickest > _SLOW_LINK_SECONDS else 1
    await gather(pending)
