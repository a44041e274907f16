/**
 * `this` as data that JSON can hold. It runs among the page's own scripts, which may have
 * replaced JSON, Array, Object or Symbol, so it names none of them.
 * @this {any}
 */
function plain() {
  "use strict";
  const { toString, hasOwnProperty } = {};
  /** @type {any[]} */
  const path = [];
  // An endless iterator, or parts shared many times over, would otherwise take the tab down.
  const most = 1e7;
  const tooMany = "The result holds over 10,000,000 values. Return a part of it.";
  let values = 0;
  /** @param {any} node */
  const describe = (node) => {
    if (node.nodeType !== 1) return node.nodeValue ?? node.nodeName;
    let tag = `<${node.localName}`;
    for (const name of ["id", "class", "name", "type"]) {
      if (node.hasAttribute(name)) tag += ` ${name}="${node.getAttribute(name)}"`;
    }
    return `${tag}>${node.textContent.trim().slice(0, 100)}`;
  };
  /** @param {any} value */
  const itemsOf = (value) => {
    try {
      if (value.length <= most) return [...value];
      const items = [];
      for (const item of value) {
        if (items.length >= most) throw tooMany;
        items[items.length] = item;
      }
      return items;
    } catch (error) {
      if (/is not iterable/.test(`${error}`)) return null;
      throw error;
    }
  };
  /** @param {any} value @returns {any} */
  const convert = (value) => {
    if (++values > most) throw tooMany;
    if (typeof value === "number") return value - value === 0 ? value : `${value}`;
    if (typeof value === "bigint") return `${value}`;
    if (typeof value === "symbol" || typeof value === "function") return value.toString();
    if (typeof value !== "object" || value === null) return value;
    const kind = toString.call(value).slice(8, -1);
    if (kind === "Window") return "Window";
    if (kind !== "Object" && kind !== "Array") {
      if (typeof value.nodeType === "number") return describe(value);
      if (/^(Error|DOMException|RegExp|Promise)$/.test(kind)) return `${value}`;
    }
    for (let depth = 0; depth < path.length; depth++) {
      if (path[depth] === value) throw "The result holds a cycle, which JSON cannot. Return the parts that you need.";
    }
    if (path.length >= 90) throw "The result is nested over 90 deep. Return it through JSON.stringify.";
    path[path.length] = value;
    /** @type {any} */
    let copy;
    if (kind !== "Array" && typeof value.toJSON === "function") {
      copy = convert(value.toJSON());
    } else if (kind !== "Object" && (copy = itemsOf(value))) {
      for (let index = 0; index < copy.length; index++) copy[index] = convert(copy[index]);
    } else {
      copy = { __proto__: null };
      for (const key in value) {
        const own = hasOwnProperty.call(value, key);
        if (own || (kind !== "Object" && typeof value[key] !== "function")) copy[key] = convert(value[key]);
      }
    }
    path.length--;
    return copy;
  };
  return convert(this);
}
