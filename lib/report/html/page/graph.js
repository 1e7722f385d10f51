// The drawings that Graphviz made, with pan and zoom.

class GraphPane {
  constructor(/** @type {(position: number) => void} */ onChoose) {
    this.pane = byId("graph");
    const choice = byId("drawing");
    choice.append(...DATA.drawings.map((drawing) => element("option", {}, drawing.name)));
    choice.onchange = () => this.show(choice.selectedIndex);
    byId("zoom-in").onclick = () => this.zoom(1 / 1.4);
    byId("zoom-out").onclick = () => this.zoom(1.4);
    byId("zoom-fit").onclick = () => this.look(this.whole.width / 2, this.whole.height / 2, Math.max(this.whole.width, this.whole.height / this.aspect()));
    this.pane.onpointerdown = () => (this.wasDragged = false);
    this.pane.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      this.wasDragged = true;
      this.pan(-event.movementX, -event.movementY);
    };
    this.pane.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (event.ctrlKey || event.metaKey) this.zoom(event.deltaY > 0 ? 1.15 : 1 / 1.15);
      else this.pan(event.deltaX, event.deltaY);
    });
    this.pane.onclick = (event) => {
      const steps = this.drawing.boxes[event.target.closest(".node")?.id.replace("box", "")];
      if (!this.wasDragged && steps?.length > 0) onChoose(steps[0]);
    };
    this.show(DATA.drawings.length > 1 ? 1 : 0);
  }

  show(/** @type {number} */ index) {
    if (this.drawing === DATA.drawings[index]) return;
    this.drawing = DATA.drawings[index];
    byId("drawing").selectedIndex = index;
    this.svg = this.drawing.svg ? new DOMParser().parseFromString(this.drawing.svg, "image/svg+xml").documentElement : null;
    this.pane.replaceChildren(this.svg ?? this.drawing.whyMissing);
    const { width, height } = this.svg?.viewBox.baseVal ?? { width: 1, height: 1 };
    this.whole = { width, height };
    const readableWidth = Math.min(width, this.pane.clientWidth * 1.2);
    this.look(readableWidth / 2, (readableWidth * this.aspect()) / 2, readableWidth);
  }

  aspect() {
    return this.pane.clientHeight / this.pane.clientWidth;
  }

  /** Centres the view on a point of the drawing. */
  look(x, y, width) {
    this.view = { x, y, width };
    const height = width * this.aspect();
    this.svg?.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
  }

  zoom(/** @type {number} */ factor) {
    this.look(this.view.x, this.view.y, this.view.width * factor);
  }

  /** By pixels. */
  pan(right, down) {
    const scale = this.view.width / this.pane.clientWidth;
    this.look(this.view.x + right * scale, this.view.y + down * scale, this.view.width);
  }

  /** Marks and centres the box that holds a node, if one does. */
  reveal(/** @type {number} */ position) {
    this.pane.querySelector(".selected")?.classList.remove("selected");
    const box = byId(`box${this.drawing.boxes.findIndex((steps) => steps.includes(position))}`);
    if (box === null) return;
    box.classList.add("selected");
    this.look(this.view.x, this.view.y, Math.min(this.view.width, this.pane.clientWidth * 1.2));
    const [inner, outer] = [box.getBoundingClientRect(), this.pane.getBoundingClientRect()];
    this.pan((inner.left + inner.right - outer.left - outer.right) / 2, (inner.top + inner.bottom - outer.top - outer.bottom) / 2);
  }
}
