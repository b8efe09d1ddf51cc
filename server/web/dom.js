// Making and updating elements. A string only ever becomes a text node or an attribute's value, so
// no name is read as markup.

/**
 * @typedef {Node | string} Child
 * @typedef {Record<string, string | number>} Attributes
 */

/**
 * The page's policy forbids a style attribute, but not the style object.
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {string} value
 */
function setAttribute(element, name, value) {
  if (name === 'style') element.style.cssText = value;
  else element.setAttribute(name, value);
}

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) setAttribute(element, name, `${value}`);
  element.append(...children);
  return element;
}

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Node} old
 * @param {Node} fresh Of the same name.
 */
function patch(old, fresh) {
  if (!(old instanceof HTMLElement || old instanceof SVGElement) || !(fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  }
  patchChildren(old, [...fresh.childNodes]);
}

/**
 * @param {Element} parent
 * @param {Node[]} children
 */
function patchChildren(parent, children) {
  children.forEach((fresh, i) => {
    const old = parent.childNodes[i];
    if (old === undefined) parent.append(fresh);
    else if (old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else patch(old, fresh);
  });
  [...parent.childNodes].slice(children.length).forEach((extra) => extra.remove());
}

/**
 * Changes only what differs, so that the focus and the selection outlast an update.
 * @param {string} id
 * @param {Child[]} children
 */
export function show(id, ...children) {
  patchChildren(byId(id), [...html('div', {}, ...children).childNodes]);
}

/**
 * @template T
 * @param {{title: string, cell: (row: T) => Child, kind?: string}[]} columns
 * @param {T[]} rows
 */
export function table(columns, rows) {
  const head = columns.map(({title, kind = ''}) => html('th', {scope: 'col', class: kind}, title));
  /** @param {T} row */
  const cells = (row) => columns.map(({cell, kind = ''}) => html('td', {class: kind}, cell(row)));

  return html('table', {},
    html('thead', {}, html('tr', {}, ...head)),
    html('tbody', {}, ...rows.map((row) => html('tr', {}, ...cells(row)))));
}

/**
 * What a card says instead of its contents.
 * @param {string} title
 * @param {Child[]} details
 */
export function emptyState(title, ...details) {
  return html('div', {class: 'empty'}, html('strong', {}, title), html('p', {}, ...details));
}

/**
 * @param {'good' | 'warn' | 'bad' | 'accent' | 'plain'} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return html('span', {class: `badge ${tone}`}, text);
}

/** @param {number} share From 0 to 1. */
export function bar(share) {
  return html('span', {class: 'bar'}, html('span', {style: `width: ${(100 * share).toFixed(1)}%`}));
}
