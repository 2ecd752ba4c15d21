// Finds the page's main text: the browser's side of summarizer/body.py.

/** Returns passages as [text, box, weight], headings as [parts, box], and the length of the text read. */
export const readBody = () => {
  const passages = [];
  const headings = [];
  let length = 0;
  let nodes = 0;

  // Furniture is skipped whole. A box is an element that is only named like it ("sidebar"), and has prose:
  // it may yet wrap the article ("has-sidebar").
  const visit = (element, box, link, main, heading) => {
    let node = element.firstChild;
    let ownBox;
    let visible;
    const start = length;
    if (!node || element.matches(RULES.unread)) return;
    if (
      (element.matches(RULES.furnitureTags) ||
        RULES.furnitureNames.test(`${element.className} ${element.id} ${element.role}`.toLowerCase())) &&
      !element.matches(RULES.landmark) &&
      !element.querySelector(RULES.landmark)
    ) {
      if (element.matches(RULES.furnitureTags) || !element.querySelector(RULES.prose)) return;
      box = ownBox = {};
    }
    link ||= element.matches("a");
    main ||= element.matches(RULES.main);
    if (element.matches(RULES.headingTags)) headings.push([(heading = []), box]);

    for (; node && ++nodes < RULES.caps.nodes && length < RULES.caps.text; node = node.nextSibling) {
      if (node.nodeType === 3) {
        let text = node.data.trim();
        // Asking only where there is text is far cheaper than computing every element's style.
        if (
          text &&
          (visible ??=
            !element.matches("details:not([open])") &&
            element.checkVisibility({ opacityProperty: true, visibilityProperty: true }))
        ) {
          text = text.slice(0, RULES.caps.text).replace(/\s\s+|[^\S ]/g, " "); // a lone space is left alone
          length += text.length;
          passages.push([text, box, (link ? 1 : 2) << main]); // twice as much in the main part
          if (!link) heading?.push(text);
        }
      } else {
        visit(node, box, link, main, heading);
      }
    }
    if (ownBox) ownBox.length = length - start;
  };

  const isContent = ([, box]) => !box || box.length > Math.max(length / 2, RULES.caps.wrapper);
  visit(document.body);
  return [passages.filter(isContent), headings.filter(isContent), length];
};
