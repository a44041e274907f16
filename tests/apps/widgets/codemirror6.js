import { sql } from "@codemirror/lang-sql";
import { EditorView, basicSetup } from "codemirror";

const view = new EditorView({
  doc: "select 1\nfrom old_table",
  extensions: [basicSetup, sql()],
  parent: document.querySelector("#editor"),
});
window.editorText = () => view.state.doc.toString();
