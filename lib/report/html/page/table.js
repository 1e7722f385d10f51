// The table of nodes. Only the rows in view exist as elements.

const ROW_HEIGHT = 24;
const CHARACTER_WIDTH = 7;
const ROW_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 18, PageUp: -18, End: Infinity, Home: -Infinity };

const searchText = (node) => [node.name, node.op, ...node.statuses].join(" ").toLowerCase();

class NodeTable {
  constructor(/** @type {(row: number) => void} */ onChoose) {
    this.onChoose = onChoose;
    const count = (key) => ({ key: (node) => this.sizes.value(node[key]) ?? -1n, text: (node) => inFull(this.sizes.value(node[key])), isNumber: true });
    const elements = (node) => (Array.isArray(node.shape) ? node.shape : []).reduce((n, dim) => n * (this.sizes.value(dim) ?? 0n), 1n);
    const longestName = NODES.reduce((longest, node) => Math.max(longest, node.name.length), 12);
    this.columns = [
      { title: "#", width: "48px", key: (node) => node.row, text: (node) => node.row + 1, className: () => "faint" },
      { title: "node", width: `min(${longestName * CHARACTER_WIDTH}px, 48cqw)`, text: (node) => node.name, className: () => "name" },
      { title: "operator", width: "minmax(100px, 1fr)", text: (node) => node.op },
      { title: "output", width: "minmax(120px, 1.6fr)", key: elements, text: (node) => shapeText(node.shape, this.sizes) },
      { title: "MACs", width: "122px", ...count("macs") },
      { title: "parameters", width: "106px", ...count("params") },
      ...DATA.targets.map((target, i) => ({
        title: target.name,
        width: "82px",
        key: (node) => -STATUSES.indexOf(node.statuses[i]),
        text: (node) => node.statuses[i],
        className: (node) => node.statuses[i],
      })),
    ];
    this.order = { column: this.columns[0], sign: 1 };
    byId("table").style.setProperty("--columns", this.columns.map((column) => column.width).join(" "));
    for (const column of this.columns) {
      column.header = element("button", { className: column.isNumber ? "number" : "", role: "columnheader" }, column.title);
      column.header.onclick = () => this.sortBy(column);
      byId("head").append(column.header);
    }
    byId("search").oninput = () => {
      byId("table").scrollTop = 0;
      this.update(this.sizes);
    };
    byId("table").onscroll = () => this.draw();
    byId("table").onkeydown = (event) => {
      if (!Object.hasOwn(ROW_STEPS, event.key) || this.listed.length === 0) return;
      event.preventDefault();
      const position = this.listed.indexOf(this.selected) + ROW_STEPS[event.key];
      onChoose(this.listed[Math.min(Math.max(position, 0), this.listed.length - 1)].row);
    };
  }

  sortBy(column) {
    this.order.column.header.ariaSort = null;
    const firstSign = column.isNumber ? -1 : 1;
    this.order = { column, sign: this.order.column === column ? -this.order.sign : firstSign };
    column.header.ariaSort = this.order.sign > 0 ? "ascending" : "descending";
    byId("table").scrollTop = 0;
    this.update(this.sizes);
  }

  update(/** @type {Sizes} */ sizes) {
    this.sizes = sizes;
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const { column, sign } = this.order;
    const keyed = NODES.filter((node) => words.every((word) => searchText(node).includes(word))).map((node) => [(column.key ?? column.text)(node), node]);
    this.listed = keyed.sort(([a], [b]) => sign * (Number(a > b) - Number(a < b))).map(([, node]) => node);
    byId("matches").textContent = `${inFull(this.listed.length)} of ${inFull(NODES.length)}`;
    byId("rows").style.height = `${this.listed.length * ROW_HEIGHT}px`;
    this.draw();
  }

  draw() {
    const first = Math.max(Math.floor(byId("table").scrollTop / ROW_HEIGHT) - 5, 0);
    const rows = this.listed.slice(first, first + 10 + byId("table").clientHeight / ROW_HEIGHT).map((node, i) => {
      const cells = this.columns.map((column) => {
        const className = column.className?.(node) ?? (column.isNumber ? "number" : "");
        return element("span", { className, role: "cell", title: column.text(node) }, element("bdi", { dir: "ltr" }, column.text(node)));
      });
      const row = element("div", { className: node === this.selected ? "row selected" : "row", role: "row", ariaSelected: node === this.selected }, ...cells);
      row.style.top = `${(first + i) * ROW_HEIGHT}px`;
      row.onclick = () => this.onChoose(node.row);
      return row;
    });
    byId("rows").replaceChildren(...rows);
  }

  reveal(node) {
    this.selected = node;
    if (!this.listed.includes(node)) {
      byId("search").value = "";
      this.update(this.sizes);
    }
    const table = byId("table");
    const top = this.listed.indexOf(node) * ROW_HEIGHT;
    const isInView = top >= table.scrollTop && top + 2 * ROW_HEIGHT <= table.scrollTop + table.clientHeight;
    if (!isInView) table.scrollTop = top - table.clientHeight / 2;
    this.draw();
  }
}
