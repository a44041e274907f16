"""find, observe and table: the page as data."""

import csv
import io

from tests.support.cli import ref_of


def test_find_searches_the_whole_page_best_match_first(bh, site, visit):
    frame = site.page("<button onclick='this.after(`Sent`)'>Send invoice</button>", other_site=True)
    visit(f"""<p>Each invoice is kept.</p>{"<p>filler" * 500}<a href=/i>Invoice</a><iframe src={frame}></iframe>""")
    found = bh("find", "INVOICE")
    assert [(each["role"], each["name"]) for each in found] == [
        ("link", "Invoice"),
        ("button", "Send invoice"),
        ("text", "Each invoice is kept."),
    ]
    assert "Sent" in bh("click", found[1]["ref"])["changes"]
    assert len(bh("find", "filler", "--limit", 3)) == 3
    assert bh("find", "nowhere") == bh("find", "what? [no]") == []


def test_find_takes_selectors_and_gives_context(bh, visit):
    visit(
        "<table>" + "".join(f"<tr><td>{name}<td><button class=x>Edit</button>" for name in ("Lamp", "Rug")) + "</table>"
    )
    for query in ("edit", "button.x", "role=button", "text=Edit", "xpath=//button"):
        assert [each["context"] for each in bh("find", query)] == ["Lamp", "Rug"]
    assert bh("find", "edit rug")[0]["context"] == "Rug"


def test_observe_gives_nodes_frames_and_forms(bh, site, visit):
    frame = site.page("<body style=margin:0><button style=display:block>Inner</button>", other_site=True)
    visit(f"""<title>T</title><form action=/send method=POST><input name=q value=trio aria-label=Query autofocus>
        <input type=checkbox checked aria-label=Box><select aria-label=Pick><option>a</select>
        <button disabled>Go</button></form><a href=/away hidden>Away</a><div style=cursor:pointer><b>Card</b></div>
        <iframe src={frame} style='position:absolute; left:100px; top:200px; border:0'></iframe>""")
    seen = bh("observe")
    nodes = {node["name"] or node["text"]: node for node in seen["nodes"]}
    assert seen["title"] == "T" and seen["viewport"]["device_scale_factor"] == 1 and not seen.get("truncated")
    assert nodes["Query"].items() >= {"role": "textbox", "value": "trio", "focused": True, "input_type": "text"}.items()
    assert nodes["Box"]["checked"] and nodes["Pick"]["role"] == "listbox" and not nodes["Go"]["enabled"]
    assert not nodes["Away"]["visible"] and nodes["Away"]["href"] == f"{site.url}/away" and "Card" in nodes
    assert (nodes["Inner"]["bbox"]["x"], nodes["Inner"]["bbox"]["y"]) == (100, 200)
    assert {"frame_id": nodes["Inner"]["frame_id"], "url": frame} in seen["frames"]
    assert seen["forms"][0]["action"] == f"{site.url}/send" and nodes["Query"]["ref"] in str(seen["forms"])
    assert nodes["Query"]["ref"] == ref_of(bh.text("snapshot"), "Query")
    few = bh("observe", "--max-nodes", 2)
    assert len(few["nodes"]) == 2 and few["truncated"]


def test_table_resolves_spans_and_stacked_heads(bh, visit):
    visit("""<table><thead><tr><th rowspan=2>Name<th colspan=2>Score<tr><th>A<th>B</thead>
        <tr><td rowspan=2>Ada<td>1<td>2<tr><td colspan=2>none<tr hidden><td>x<tr><td>Bo</table>""")
    assert bh("table", "table") == [
        {"Name": "Ada", "Score / A": "1", "Score / B": "2"},
        {"Name": "Ada", "Score / A": "none", "Score / B": "none"},
        {"Name": "Bo", "Score / A": "", "Score / B": ""},
    ]


def test_table_gives_the_values_of_fields_but_not_of_those_in_its_head(bh, visit):
    visit("<table><tr><th><input type=checkbox><th>N<tr><td><input type=checkbox checked><td><input value=3></table>")
    assert bh("table", "table") == [{"column 1": "true", "N": "3"}]


def test_table_reads_an_aria_grid_and_refuses_a_part_of_one(bh, visit):
    visit("""<div role=grid id=g><div role=row><i role=columnheader>N</i><i role=columnheader>N</i></div>
        <div role=row><i role=gridcell>1</i><i role=gridcell>2</i></div></div><p>text""")
    assert bh("table", "#g") == [{"N": "1", "N (2)": "2"}]
    bh.fails("invalid_argument", "table", "p")
    bh("js", "g.ariaRowCount = 900")
    bh.fails("too_large", "table", "#g")


def test_csv_cells_stay_text_in_a_spreadsheet(bh, visit):
    cells = ["=1+1", "@SUM(A1)", "+1 555", "-2+3", "-4.5", 'a, "b"<br>c']
    visit("<table><tr><th>=head" + "".join(f"<tr><td>{cell}" for cell in cells) + "</table>")
    rows = list(csv.reader(io.StringIO(bh.text("table", "table", "--csv"))))
    assert rows == [["'=head"], ["'=1+1"], ["'@SUM(A1)"], ["'+1 555"], ["'-2+3"], ["-4.5"], ['a, "b"\nc']]


def test_a_row_that_heads_a_group_is_no_part_of_the_column_names(bh, visit):
    visit("<table><tr><th>ID<th>Title<tr><th colspan=2>urgent<tr><td>1<td>Jam</table>")
    assert bh("table", "table") == [{"ID": "urgent", "Title": "urgent"}, {"ID": "1", "Title": "Jam"}]


def test_find_gives_no_number_that_could_pass_for_a_ref(bh, visit):
    visit("<iframe srcdoc=x></iframe>")
    assert [found["name"] for found in bh("find", "iframe")] == ["[iframe]"]
