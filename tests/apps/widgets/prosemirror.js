import { baseKeymap } from "prosemirror-commands";
import { history } from "prosemirror-history";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";

const paragraph = (text) => schema.node("paragraph", null, schema.text(text));
const doc = schema.node("doc", null, [paragraph("First old paragraph."), paragraph("Second old paragraph.")]);
const view = new EditorView(document.querySelector("#editor"), {
  state: EditorState.create({ doc, plugins: [history(), keymap(baseKeymap)] }),
});
// A paragraph's end and a hard break are both one newline.
window.editorText = () => view.state.doc.textBetween(0, view.state.doc.content.size, "\n", "\n");
