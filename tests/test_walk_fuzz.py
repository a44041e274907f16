"""Generated documents against the walk: every visible word and control, once, and nothing hidden."""

import json
import re
from itertools import count

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

SHOWING = [
    "<div>{}</div>",
    "<span>{}</span>",
    "<h2><span>{}</span></h2>",
    "<ul><li>{}</li></ul>",
    "<pre>{}</pre>",
    "<nav>{}</nav>",
    "<main>{}</main>",
    "<div role=alert>{}</div>",
    "<table><tr><td>{}</td><td>x</td></tr></table>",
    "<div style=display:contents>{}</div>",
    "<div style=display:flex>{}</div>",
    "<div style=cursor:pointer>{}</div>",
    "<div role=listbox>{}</div>",
    "<div role=tab>{}</div>",
    "<div aria-hidden=true>{}</div>",
    "<dialog open>{}</dialog>",
    "<details open><summary>x</summary>{}</details>",
    "<div style=visibility:hidden><div style=visibility:visible>{}</div></div>",
    "<div style=height:0><div style=position:absolute>{}</div></div>",
    "<div style=height:0;overflow:hidden><div style=position:fixed><div>x{}</div></div></div>",
    "<div><template shadowrootmode=open>{}</template></div>",
    "<x-y><template shadowrootmode=closed>{}</template></x-y>",
    "<div><template shadowrootmode=open><b><slot></slot></b></template>{}</div>",
    "<div><template shadowrootmode=open><slot>{}</slot></template></div>",
]
HIDING = [
    "<div hidden>{}</div>",
    "<details><summary>x</summary>{}</details>",
    "<dialog>{}</dialog>",
    "<template>{}</template>",
    "<div style=content-visibility:hidden>{}</div>",
    "<div><template shadowrootmode=open>x</template>{}</div>",
]
LEAVES = [" {} ", " <button>{}</button> ", " <a href=/x>{}</a> ", " <input aria-label={}> "]

trees = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.tuples(st.sampled_from(SHOWING * 2 + HIDING), st.lists(inner, min_size=1, max_size=3)),
    max_leaves=25,
)


def build(tree, numbers, shown):
    """The HTML. Each leaf gets a word of its own, which goes in `shown` with whether it names a control."""
    if isinstance(tree, str):
        word = f"w{next(numbers)}w"
        shown[word] = "<" in tree
        return tree.format(word)
    wrapper, children = tree
    return wrapper.format("".join(build(child, numbers, {} if wrapper in HIDING else shown) for child in children))


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(trees, min_size=1, max_size=4))
def test_a_full_snapshot_has_just_what_is_shown(client, forest):
    shown = {}
    html = build(("{}", forest), count(), shown)
    client.js(f"document.body.setHTMLUnsafe({json.dumps(html)})")
    text = re.sub(r' in ".*?"', "", client.snapshot(full=True))
    assert set(re.findall(r"w\d+w", text)) == shown.keys(), f"{html}\n{text}"
    named = re.findall(r'\[(?:button|link|textbox) "(w\d+w)"', text)
    assert sorted(named) == sorted(word for word, is_control in shown.items() if is_control), f"{html}\n{text}"
    assert len(client.snapshot(max_bytes=400).encode()) <= 400
