/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const fieldById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @param {Element} parent
 * @param {string} selector
 */
export const within = (parent, selector) => /** @type {HTMLElement} */ (parent.querySelector(selector));

/**
 * Leaves unchanged text alone, so that a refresh neither drops a selection nor makes a screen reader repeat it.
 * @param {Element} element
 * @param {string} text
 * @param {"good" | "warn" | "bad" | ""} [tone]
 */
export function setText(element, text, tone) {
  if (element.textContent !== text) element.textContent = text;
  if (tone === undefined) return;
  for (const name of ["good", "warn", "bad"]) element.classList.toggle(name, name === tone);
}

/** @param {string} id */
export function fromTemplate(id) {
  const template = /** @type {HTMLTemplateElement} */ (byId(id));
  return /** @type {HTMLElement} */ (template.content.children[0].cloneNode(true));
}

/**
 * Shows one row for each item, reusing the rows that are there.
 * @template Item
 * @param {HTMLElement} list
 * @param {string} templateId
 * @param {Item[]} items
 * @param {(row: HTMLElement, item: Item) => void} fill
 */
export function showRows(list, templateId, items, fill) {
  while (list.children.length > items.length) list.lastElementChild?.remove();
  while (list.children.length < items.length) list.append(fromTemplate(templateId));
  items.forEach((item, index) => fill(/** @type {HTMLElement} */ (list.children[index]), item));
}
