// The page's text, made safe to print among our own marks.

/* eslint-disable no-control-regex */
const UNTIDY = /[^\x20-\x5a\x5c\x5e-\x7e]| {2}|\[[a-z]|\d\]/;
const LOOSE_SPACE = /[^\S ]| {2}/;
const UNPRINTABLE = /[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b\u202a-\u202e\u2066-\u2069\ufeff]/g;
/* eslint-enable no-control-regex */

/** Text cannot pass for a control or a ref. @param {string} text */
function defuse(text) {
  return text
    .replace(UNPRINTABLE, "")
    .replace(/(?<=\be\d+(?:\.\d+)?)\]|\[(?=[a-z]+ ["e])/g, "\\$&")
    .toWellFormed();
}

/** @param {string} text */
const tidy = (text) => (UNTIDY.test(text) ? defuse(text.replace(UNPRINTABLE, "").replace(/\s+/g, " ")) : text);

/** @param {string} text */
const squeeze = (text) => (LOOSE_SPACE.test(text) ? text.replace(/\s+/g, " ") : text).trim();

/** @param {string} text @param {number} length */
const cut = (text, length) => (text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text);

/** @param {string} text */
function quote(text) {
  if (!UNTIDY.test(text) && !text.includes('"')) return `"${text}"`;
  return `"${defuse(text.replaceAll('"', '\\"').replace(/\r\n?|[\n\v\f\u2028\u2029]/g, "\\n"))}"`;
}

const UNSPOKEN = /[\s\u00ad\u200b]+/g;

/** What two spellings of one name have in common. @param {string} text */
const essence = (text) => text.toLowerCase().replace(UNSPOKEN, "").replace(/(?<![:*])[:*]+$/, "");
