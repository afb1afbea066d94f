// Zoom and search. Names are only ever set as text.
(function () {
  "use strict";
  const LEFT = 10, WIDTH = 1180, CHARACTER = 7.1;
  const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
  // Both lists are described in flame_stacks.c.
  const linesOf = (/** @type {string} */ id) => byId(id).textContent.split("\n").slice(0, -1);
  const names = linesOf("names").map((line) => ({ isFunction: line[0] === "1", forms: line.split("\t").slice(1) }));
  const frames = Array.from(byId("frames").children, (child) => {
    const group = /** @type {SVGElement} */ (child), [title, box, label] = group.children;
    return {
      group, box, label, tip: title.textContent, name: names[Number(group.dataset.name)] ?? { isFunction: false, forms: ["all"] },
      x: Number(box.getAttribute("x")), width: Number(box.getAttribute("width")),
      depth: Number(group.dataset.depth),
    };
  });
  const frameAt = (/** @type {Event} */ event) => frames.find((frame) => frame.group === /** @type {Node} */ (event.target).parentNode);

  /**
   * @param {string[]} forms
   * @param {number} room
   */
  const caption = (forms, room) => forms.find((form) => form.length <= room) ?? `${forms[forms.length - 1].slice(0, room - 1)}…`;

  /** @param {typeof frames[0] | undefined} target */
  function zoom(target) {
    if (!target) return;
    const scale = WIDTH / target.width, slack = 0.002;
    for (const frame of frames) {
      const [outer, inner] = frame.depth < target.depth ? [frame, target] : [target, frame];
      const shown = inner.x >= outer.x - slack && inner.x + inner.width <= outer.x + outer.width + slack;
      frame.group.style.display = shown ? "" : "none";
      if (!shown) continue;
      const above = outer !== target;
      const x = above ? LEFT : LEFT + (frame.x - target.x) * scale, width = above ? WIDTH : frame.width * scale;
      const room = Math.floor((width - 6) / CHARACTER);
      frame.group.style.opacity = above ? "0.5" : "";
      frame.box.setAttribute("x", `${x}`);
      frame.box.setAttribute("width", `${width}`);
      frame.label.setAttribute("x", `${x + 3}`);
      frame.label.textContent = room < 3 ? "" : caption(frame.name.forms, room);
    }
    byId("reset").style.display = target === frames[0] ? "none" : "";
  }

  /**
   * As with --search, what is part of a name means just itself.
   * @param {string} text
   */
  function find(text) {
    const literal = names.filter(({ isFunction, forms }) => text && isFunction && forms.some((form) => form.includes(text)));
    if (literal.length || !text) return new Set(literal);
    const pattern = new RegExp(text);
    return new Set(names.filter(({ isFunction, forms }) => isFunction && pattern.test(forms[0])));
  }

  /**
   * The weight of the stacks with a match, and of those that may have one in frames that the file lacks.
   * @param {Set<typeof names[0]>} found
   */
  function weigh(found) {
    let sure = 0, unknown = 0, matchedLevel = Infinity;
    for (const line of linesOf("stacks")) {
      const [level, weight, unlisted, ...numbers] = line.split(" ").map(Number);
      if (level > matchedLevel) continue;
      matchedLevel = numbers.some((number) => found.has(names[number])) ? level : Infinity;
      if (matchedLevel === level) sure += weight;
      else unknown += unlisted;
    }
    return { sure, unknown };
  }

  /** @param {string} text */
  function search(text) {
    let found;
    try {
      found = find(text);
    } catch {
      byId("matched").textContent = "That is not a regular expression";
      return;
    }
    for (const frame of frames) frame.box.classList.toggle("match", found.has(frame.name));
    const { sure, unknown } = weigh(found), selected = Number(byId("frames").dataset.selected);
    const share = (/** @type {number} */ weight) => `${(selected && (100 * weight) / selected).toFixed(2)}%`;
    const isZoomed = Number(linesOf("stacks")[0]?.split(" ")[1]) < selected;
    const range = unknown ? ` to ${share(sure + unknown)}, as narrow frames are left out; --search is exact` : "";
    byId("matched").textContent = text && `Matched${isZoomed ? " in this part" : ""}: ${share(sure)}${range}`;
  }

  const ask = () => search(prompt("Regular expression (empty to clear):") || "");
  byId("frames").addEventListener("click", (event) => zoom(frameAt(event)));
  byId("frames").addEventListener("mouseover", (event) => {
    byId("details").textContent = frameAt(event)?.tip ?? "";
  });
  byId("reset").addEventListener("click", () => zoom(frames[0]));
  byId("search").addEventListener("click", ask);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      zoom(frames[0]);
      search("");
    } else if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      ask();
    }
  });
  // The controls stay in the window, in front of the frames.
  for (const control of ["reset", "search", "matched", "details"].map(byId)) {
    control.style.cssText += "paint-order: stroke; stroke: white; stroke-width: 6px";
    document.documentElement.append(control);
    addEventListener("scroll", () => control.setAttribute("transform", `translate(0 ${scrollY})`));
  }
  // A deep graph is taller than the window, and is read from its root.
  addEventListener("load", () => frames[0]?.box.scrollIntoView({ block: "center" }));
})();
