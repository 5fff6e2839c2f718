// A piano roll that scrolls from the right.

const SECONDS = 10, LOWEST = 28, HIGHEST = 96, MOST_NOTES = 4000;
const COLOURS = ["#5fb4ff", "#63d6a0", "#c79bff", "#ff9470", "#6fd8e0", "#f58fc0"];

export class Roll {
  #notes = [];
  #sounding = new Map();
  #lines = [];
  #parts = [];
  #offset = 0;
  #drawing = false;

  constructor(canvas) {
    this.canvas = canvas;
  }

  colour(part) {
    if (part === "player") return "#ffc145";
    if (!this.#parts.includes(part)) this.#parts.push(part);
    return COLOURS[this.#parts.indexOf(part) % COLOURS.length];
  }

  // The band's time axis, as a time on this page's clock.
  #local(time) {
    const now = performance.now() / 1000;
    if (time + this.#offset > now || time + this.#offset < now - 0.3) this.#offset = now - time;
    return time + this.#offset;
  }

  hear(part, [status, pitch, velocity], time) {
    if ((status & 0xe0) !== 0x80) return;
    const name = `${part} ${status & 15} ${pitch}`, at = this.#local(time);
    const earlier = this.#sounding.get(name);
    if (earlier) earlier.off = at;
    this.#sounding.delete(name);
    if (status & 0x10 && velocity) {
      const drum = (status & 15) === 9;
      const note = { colour: this.colour(part), pitch: drum ? LOWEST + (pitch % 4) : pitch, on: at };
      this.#notes.push(note);
      this.#sounding.set(name, note);
      if (this.#notes.length > MOST_NOTES) this.#notes.shift();
      if (!this.#drawing) requestAnimationFrame(() => this.#draw());
      this.#drawing = true;
    }
  }

  barLine(time) {
    this.#lines = [...this.#lines.slice(-40), this.#local(time)];
  }

  releaseAll() {
    for (const note of this.#sounding.values()) note.off = performance.now() / 1000;
    this.#sounding.clear();
  }

  #draw() {
    const { canvas } = this, now = performance.now() / 1000;
    const width = (canvas.width = canvas.clientWidth), height = (canvas.height = canvas.clientHeight);
    const pen = canvas.getContext("2d"), x = (time) => width * (1 - (now - time) / SECONDS);
    pen.fillStyle = "#343948";
    for (const time of this.#lines) pen.fillRect(x(time), 0, 1, height);
    this.#notes = this.#notes.filter((note) => (note.off ?? now) > now - SECONDS);
    for (const { colour, pitch, on, off = now } of this.#notes) {
      const share = Math.min(Math.max((HIGHEST - pitch) / (HIGHEST - LOWEST), 0), 1);
      pen.fillStyle = colour;
      pen.fillRect(x(on), share * (height - 6) + 1, Math.max(x(off) - x(on) - 1, 3), 4);
    }
    this.#drawing = this.#notes.length > 0;
    if (this.#drawing) requestAnimationFrame(() => this.#draw());
  }
}
