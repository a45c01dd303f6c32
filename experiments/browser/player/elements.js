// Making the page's elements. A text is only ever added as text, so nothing in a study can become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string | null | undefined | false)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  for (const child of children) if (child) made.append(child);
  if (children.some((child) => typeof child === "string")) made.dir = "auto";
  return made;
}

/**
 * A paragraph for each stretch of a text between empty lines.
 * @param {string} text
 */
export function prose(text) {
  const paragraphs = text.trim().split(/\n\s*\n/);
  const isShort = text.length < 120 && paragraphs.length < 3;
  return element("div", isShort ? "prose short" : "prose", ...paragraphs.map((one) => element("p", "", one)));
}

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 */

/**
 * @template {HTMLElement} Kind
 * @param {Kind} target
 * @param {{x?: number, y?: number, width?: number, height?: number}} box In CSS pixels.
 */
export function sized(target, { x, y, width, height }) {
  for (const [name, value] of Object.entries({ left: x, top: y, width, height })) {
    if (value !== undefined) target.style.setProperty(name, `${value}px`);
  }
  return target;
}

/**
 * The text with each {name} replaced by its value.
 * @param {string} text
 * @param {Record<string, number>} values
 */
export function fillIn(text, values) {
  return text.replace(/\{(\w+)\}/g, (whole, name) => (Object.hasOwn(values, name) ? String(values[name]) : whole));
}

/**
 * @param {number} value
 * @param {number} digits
 */
export function rounded(value, digits) {
  return Number(value.toFixed(digits));
}
