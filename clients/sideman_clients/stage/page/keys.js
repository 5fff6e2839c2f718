// A keyboard to touch, to click, or to play from the computer's own.

const HOME_ROW = "A W S E D F T G Y H U J K O L P Semicolon".split(" ");
const BLACK = [1, 3, 6, 8, 10];
const VELOCITY = 88;

export class Keys {
  #held = new Map(); // a finger or a computer key -> its pitch
  #lowC = 60;

  constructor(element, play) {
    this.element = element;
    this.play = play;
    const narrow = matchMedia("(max-width: 760px)");
    narrow.onchange = () => this.#build(narrow.matches);
    this.#build(narrow.matches);

    const under = (event) => document.elementFromPoint(event.clientX, event.clientY)?.dataset.pitch;
    element.onpointerdown = (event) => this.#press(event.pointerId, under(event));
    onpointermove = (event) => this.#held.has(event.pointerId) && this.#press(event.pointerId, under(event));
    onpointerup = onpointercancel = (event) => this.#press(event.pointerId);
    onkeydown = (event) => this.#type(event);
    onkeyup = (event) => this.#press(event.code);
    onblur = () => [...this.#held.keys()].forEach((holder) => this.#press(holder));
  }

  #build(narrow) {
    const [low, high] = narrow ? [60, 76] : [48, 88];
    const keys = Array.from({ length: high - low + 1 }, (_, index) => {
      const key = document.createElement("div");
      key.className = `key ${BLACK.includes(index % 12) ? "black" : "white"}`;
      key.dataset.pitch = low + index;
      return key;
    });
    this.element.replaceChildren(...keys);
    this.element.style.setProperty("--black", `${105 / keys.length}%`);
    this.#label();
  }

  #label() {
    for (const key of this.element.children) {
      key.textContent = HOME_ROW[key.dataset.pitch - this.#lowC]?.replace("Semicolon", ";") ?? "";
    }
  }

  #type(event) {
    const typing = event.target.matches("input:not([type=range])");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const name = event.code.replace("Key", ""), step = HOME_ROW.indexOf(name);
    if (step < 0 && name !== "Z" && name !== "X") return;
    event.preventDefault(); // a letter would also choose from a list that has the focus
    if (event.repeat) return;
    if (step >= 0) return this.#press(event.code, this.#lowC + step);
    this.#lowC = Math.min(Math.max(this.#lowC + (name === "X" ? 12 : -12), 36), 84);
    this.#label();
  }

  // With no pitch, the holder lets go.
  #press(holder, pitch) {
    const before = this.#held.get(holder), now = pitch === undefined ? pitch : Number(pitch);
    if (before === now) return;
    this.#held.delete(holder);
    if (before !== undefined) this.play([0x80, before, 0]);
    if (now === undefined) return;
    this.#held.set(holder, now);
    this.play([0x90, now, VELOCITY]);
  }

  show([status, pitch, velocity]) {
    if ((status & 0xe0) !== 0x80) return;
    const key = this.element.querySelector(`[data-pitch="${pitch}"]`);
    key?.classList.toggle("down", Boolean(status & 0x10 && velocity));
  }
}
