export const $ = (id) => document.getElementById(id);

// Text goes in as text, never as markup.
export function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

export function button(className, text, onclick) {
  return Object.assign(element("button", className, text), { type: "button", onclick });
}

// Leaves an unchanged node alone, so that a selection in it survives and a screen reader does not repeat it.
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
