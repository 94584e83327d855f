// The page as it is shown, as plain HTML: with its shadow DOM and its own frames in place, and without its code.
(() => {
  const LEFT_OUT = "style, noscript, template, meta[http-equiv], script:not([type*='ld+json'], [type^='math/'])";
  const PERMALINK = ":is(h1, h2, h3, h4, h5, h6)[id] > a[href^='#']";
  const LAID_OUT = "pre, svg, math, .katex, mjx-container";
  const inert = document.implementation.createHTMLDocument(); // Nothing in it loads or runs.

  const shownChildren = (node) => {
    const slotted = node.assignedNodes?.() ?? [];
    return slotted.length ? slotted : (node.shadowRoot ?? node).childNodes;
  };

  const isHidden = (node, style) => {
    const isInvisible = (each) => getComputedStyle(each).visibility !== "visible";
    const hasNoSize = (each) => getComputedStyle(each).fontSize === "0px";
    const isFarOut = [style.left, style.top, style.marginLeft].some((length) => parseFloat(length) <= -999);
    const box = isFarOut && node.getBoundingClientRect();
    if (style.display === "none" || (box && (box.right < 0 || box.bottom + scrollY < 0))) return true;
    // These two are inherited, and a child can undo them.
    return [isInvisible, hasNoSize].some((test) => test(node) && [...node.querySelectorAll("*")].every(test));
  };

  // The converter has no style sheets, so what they do to the text goes into the markup.
  const styled = (node, style, copy) => {
    if (node.closest(LAID_OUT)) return [copy];
    if (style.whiteSpace.startsWith("pre") && copy.style) {
      Object.assign(copy.style, { whiteSpace: style.whiteSpace, fontFamily: style.fontFamily });
    }
    if (!/^(block|flex|grid)/.test(style.display) || style.float !== "none") return [copy];
    return node.localName.includes("-") ? [wrapped("div", [copy])] : [" ", copy, " "];
  };

  const copyOf = (node, isInHidden = false) => {
    if (node.nodeType === Node.TEXT_NODE) return [inert.importNode(node)];
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches(LEFT_OUT)) return [];
    if (node.matches("iframe, frame")) return copyOfFrame(node);
    const style = getComputedStyle(node);
    const hides = !isInHidden && !node.matches("html, head, head *, body, slot") && isHidden(node, style);
    const children = copiesOf(shownChildren(node), isInHidden || hides);
    if (node.matches("slot")) return children;
    const copy = node.matches("frameset") ? inert.createElement("div") : inert.importNode(node);
    if (node.ownerDocument !== document && node.matches("a[href]")) copy.setAttribute("href", node.href);
    // On a hash-routed site, a heading's link to itself would pass for a link to another page.
    if (node.matches(PERMALINK)) copy.setAttribute("href", "#");
    for (const child of children) copy.append(child);
    // The converter drops or marks what is hidden, unless a click would show it.
    if (copy.getAttribute("hidden") !== "until-found") copy.toggleAttribute("hidden", hides);
    return styled(node, style, copy);
  };

  const copiesOf = (nodes, isInHidden) => [...nodes].flatMap((node) => copyOf(node, isInHidden));

  // A frame from another origin cannot be read. One that is wide enough to be the content becomes a link.
  const copyOfFrame = (frame) => {
    const body = frame.contentDocument?.body;
    if (body) return frame.checkVisibility() ? [wrapped("div", copiesOf(body.childNodes))] : [];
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
  return `<!doctype html>${wrapped("div", copyOf(document.documentElement)).innerHTML}`;
})();
