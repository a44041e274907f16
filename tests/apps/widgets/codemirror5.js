import CodeMirror from "codemirror5";
import "codemirror5/addon/edit/closebrackets.js";
import "codemirror5/lib/codemirror.css";
import "codemirror5/mode/sql/sql.js";

const editor = CodeMirror.fromTextArea(document.querySelector("#source"), {
  mode: "text/x-sql",
  lineNumbers: true,
  autoCloseBrackets: true,
});
window.editorText = () => editor.getValue();
