// Pans and zooms a picture: by dragging, the wheel, a pinch, the arrow keys, and `+` and `-`.

class Camera {
  x = 0;
  y = 0;
  scale = 1;

  constructor(frame, picture) {
    Object.assign(this, { frame, picture });
    frame.addEventListener("pointermove", (event) => this.drag(event));
    frame.addEventListener("wheel", (event) => this.roll(event), { passive: false });
    frame.addEventListener("keydown", (event) => this.type(event));
    frame.addEventListener("focusin", ({ target }) => target !== frame && this.bringIntoView(target));
  }

  pan(right, down) {
    this.x += right;
    this.y += down;
    this.picture.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
  }

  /** Where a point of the picture is in the frame. */
  project([x, y]) {
    return [this.x + this.scale * x, this.y + this.scale * y];
  }

  /** Moves a point of the picture to a point of the frame. */
  place(point, [x, y]) {
    const [nowX, nowY] = this.project(point);
    this.pan(x - nowX, y - nowY);
  }

  zoom(factor, around = [this.frame.clientWidth / 2, this.frame.clientHeight / 2]) {
    const point = [(around[0] - this.x) / this.scale, (around[1] - this.y) / this.scale];
    this.scale = Math.min(Math.max(this.scale * factor, 0.02), 3);
    this.place(point, around);
  }

  fit({ width, height }, leastScale = 0) {
    const { clientWidth, clientHeight } = this.frame;
    this.scale = Math.max(Math.min(clientWidth / width, clientHeight / height, 1), leastScale);
    this.place([width / 2, 0], [clientWidth / 2, 0]);
  }

  bringIntoView(element) {
    const [inner, outer] = [element.getBoundingClientRect(), this.frame.getBoundingClientRect()];
    const shift = (start, end) => Math.max(outer[start] - inner[start], Math.min(outer[end] - inner[end], 0));
    if (element.matches(":focus-visible")) this.pan(shift("left", "right"), shift("top", "bottom"));
  }

  drag({ buttons, movementX, movementY, pointerId }) {
    if (buttons !== 1) return;
    // Once the frame has the pointer, letting go of it over a node is no click.
    if (Math.hypot(movementX, movementY) > 2) this.frame.setPointerCapture(pointerId);
    this.pan(movementX, movementY);
  }

  roll(event) {
    event.preventDefault();
    const { left, top } = this.frame.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey) this.zoom(0.997 ** event.deltaY, [event.clientX - left, event.clientY - top]);
    else this.pan(-event.deltaX, -event.deltaY);
  }

  type({ key }) {
    const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[key];
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[key];
    if (step) this.pan(...step);
    if (factor) this.zoom(factor);
  }
}
