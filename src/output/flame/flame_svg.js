// Zoom and search. Names are only ever set as text.
(function () {
  "use strict";
  const LEFT = 10, WIDTH = 1180, CHARACTER = 7.1;
  const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const frames = Array.from(byId("frames").children, (child) => {
    const group = /** @type {SVGElement} */ (child), [title, box, label] = group.children;
    return {
      group, box, label, tip: title.textContent, name: title.textContent.replace(/ \([^(]*$/, ""),
      x: Number(box.getAttribute("x")), width: Number(box.getAttribute("width")),
      depth: Number(group.dataset.depth), fill: `${box.getAttribute("fill")}`,
    };
  });
  const frameAt = (/** @type {Event} */ event) => frames.find((frame) => frame.group === /** @type {Node} */ (event.target).parentNode);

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
      frame.label.textContent = room < 3 ? "" : frame.name.length <= room ? frame.name : frame.name.slice(0, room - 2) + "..";
    }
    byId("reset").style.display = target === frames[0] ? "none" : "";
  }

  /** @param {string} text */
  function search(text) {
    let pattern;
    try {
      pattern = text ? new RegExp(text) : null;
    } catch {
      byId("matched").textContent = "That is not a regular expression";
      return;
    }
    // Frames come depth first and from the left, so one that lies within the last match is counted already.
    let covered = 0, end = 0;
    for (const frame of frames) {
      const matches = pattern && frame.depth > 0 && pattern.test(frame.name);
      frame.box.setAttribute("fill", matches ? "#d946ef" : frame.fill);
      if (matches && frame.x + frame.width / 2 > end) {
        covered += frame.width;
        end = frame.x + frame.width;
      }
    }
    byId("matched").textContent = pattern ? `Matched: ${((100 * covered) / WIDTH).toFixed(1)}%` : "";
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
