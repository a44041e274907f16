/**
 * A code editor's whole text, of which the DOM holds only the part in view. Null for other editors.
 * @this {any}
 */
function editorText() {
  const view = (this.cmTile ?? this.cmView)?.view;
  return view?.state.doc.toString() ?? this.CodeMirror?.getValue() ?? this.env?.editor?.getValue() ?? null;
}
