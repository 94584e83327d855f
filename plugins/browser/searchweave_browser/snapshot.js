// The page as it is shown, as plain HTML: with its shadow DOM and its own frames in place, and without its code.
(() => {
  const LEFT_OUT = "style, noscript, template, meta[http-equiv], script:not([type*='ld+json'], [type^='math/'])";
  const PERMALINK = ":is(h1, h2, h3, h4, h5, h6)[id] > a[href^='#']";
  const inert = document.implementation.createHTMLDocument(); // Nothing in it loads or runs.

  const shownChildren = (node) => {
    const slotted = node.assignedNodes?.() ?? [];
    return slotted.length ? slotted : (node.shadowRoot ?? node).childNodes;
  };

  // The converter has no style sheets, so it would run custom elements together on one line.
  const isCustomBlock = (node) =>
    node.localName.includes("-") && /^(block|flex|grid)/.test(getComputedStyle(node).display);

  const copyOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return [inert.importNode(node)];
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches(LEFT_OUT)) return [];
    if (node.matches("iframe, frame")) return copyOfFrame(node);
    const children = [...shownChildren(node)].flatMap(copyOf);
    if (node.matches("slot")) return children;
    const copy = node.matches("frameset") ? inert.createElement("div") : inert.importNode(node);
    if (node.ownerDocument !== document && node.matches("a[href]")) copy.setAttribute("href", node.href);
    // On a hash-routed site, a heading's link to itself would pass for a link to another page.
    if (node.matches(PERMALINK)) copy.setAttribute("href", "#");
    for (const child of children) copy.append(child);
    return [isCustomBlock(node) ? wrapped("div", [copy]) : copy];
  };

  // A frame from another origin cannot be read. One that is wide enough to be the content becomes a link.
  const copyOfFrame = (frame) => {
    const body = frame.contentDocument?.body;
    if (body) return frame.checkVisibility() ? [wrapped("div", [...body.childNodes].flatMap(copyOf))] : [];
    if (!frame.src || frame.clientWidth < innerWidth * 0.75) return [];
    const link = wrapped("a", [frame.title || "Embedded page"]);
    link.href = frame.src;
    return [wrapped("p", [link])];
  };

  const wrapped = (name, children) => {
    const element = inert.createElement(name);
    for (const child of children) element.append(child);
    return element;
  };

  // A field named like a method, such as "append", hides that method of its form.
  for (const field of document.querySelectorAll("input, select, textarea, button")) {
    for (const key of ["name", "id"]) if (field[key] in Element.prototype) field.removeAttribute(key);
  }
  return `<!doctype html>${copyOf(document.documentElement)[0].outerHTML}`;
})();
