// One line of the lyric, open for work: its text, where it does not fit, its locks and its suggestions.

import { ask, send, tell, useReply } from "../band.js";
import { capital, counted, html, useEffect, useRef, useState } from "../ui.js";
import { Button } from "./controls.js";

// A line whose syllables at fault are marked.
export function Marked({ pieces, problems }) {
  const atFault = new Set(problems.flatMap(({ syllables }) => syllables));
  return pieces.map((piece, at) => (atFault.has(at) ? html`<mark>${piece.trimEnd()}</mark>${piece.endsWith(" ") && " "}` : piece));
}

// What is typed stays in the browser until the band has it, so that it outlives a reload or a lost connection.
const storeKey = (row) => `typed ${row.notes} ${row.verse} ${row.lines[0] ?? row.number}`;

function Verdict({ fit, notes }) {
  if (fit.error) return html`<p class="problem">${capital(fit.error)}</p>`;
  if (!fit.problems.length) return html`<p class="quiet">${fit.pieces.length ? "Fits the" : "Type a line for these"} ${counted(notes, "note")}.</p>`;
  return html`
    <p><${Marked} ...${fit} /></p>
    ${fit.problems.map(({ text }) => html`<p class="problem">${text}.</p>`)}`;
}

// `row` has the words, and `place` is where they are sung: a chorus may be sung in several. `stay` keeps it open.
export function LineEditor({ row, place, isWritten, stay }) {
  const { number, lines, own, locked, accepted, writing } = row;
  const [typed, setTyped] = useState(() => localStorage.getItem(storeKey(row))), now = useRef({}).current;
  const isTyping = typed !== null && typed.trim() !== "" && typed !== lines[0];
  // The words that a song came with are checked only here.
  const checked = useReply((isTyping || own.includes(lines[0])) && "fit", { number, text: isTyping ? typed : lines[0] });
  const fit = checked && (isTyping || checked.text === lines[0]) ? checked : place, words = fit.words ?? [];

  function type(text) {
    if (now.stored) localStorage.removeItem(now.stored);
    if (text !== null) localStorage.setItem((now.stored = storeKey(row)), text);
    setTyped((now.typed = text));
  }
  async function use() {
    const text = now.typed;
    if (text === null || text === now.sent || now.used) return;
    if (!text.trim() || (accepted && text === lines[0])) return type(null);
    now.sent = text;
    try {
      now.used = (await ask("accept", { number, text })).text;
      if (now.typed === text) localStorage.removeItem(now.stored);
    } catch (error) {
      tell(error.message);
    }
    now.sent = null;
  }
  Object.assign(now, { typed, use, stored: now.stored ?? storeKey(row) });
  // The typed text gives way once the band's own copy has come back.
  useEffect(() => void (lines.includes(now.used) && document.activeElement !== now.input && ((now.used = null), type(null))));
  useEffect(() => () => now.use(), []);

  const act = (cmd, fields) => ({ detail }) => detail < 2 && (stay(), send(cmd, { number, ...fields }));
  const choose = (text) => async (event) => (await act("accept", { text })(event)) && type(null);
  function finish(event) {
    event.preventDefault();
    if (now.typed === null) send("accept", { number });
    now.input.blur(); // so that the letters play again
    use();
  }
  const isLocked = (at) => locked.includes(at + 1) && row.words[at] === words[at];
  // In a steady order, since the band moves an accepted line to the front
  const offers = [...lines.filter((text) => !own.includes(text)).sort(), ...[...own].sort()];
  const remove = async () => (await send("drop", { number: place.number })) && tell("Removed the line", { name: "Undo", does: () => send("undo") });
  return html`
    <div class="stack editing">
      <form class="row" onSubmit=${finish}>
        <input aria-label="Your words" enterkeyhint="done" autocomplete="off" value=${typed ?? lines[0] ?? ""} placeholder=${writing ? "Writing…" : "Your words"}
          ref=${(input) => (now.input = input)} onFocus=${stay} onInput=${({ target }) => ((now.used = null), type(target.value))} onBlur=${use} />
        <button aria-pressed=${accepted && !isTyping && lines.length > 0} disabled=${!isTyping && !lines.length} aria-label="Keep this line">✓</button>
      </form>
      <div id="fit" aria-live="polite"><${Verdict} fit=${fit} notes=${row.notes} /></div>
      ${words.length > 0 && html`
        <div id="locks" class="locks" role="group" aria-label="Words to lock">
          <small>Touch words to lock them, and other lines will keep them.</small>
          ${words.map((word, at) => html`<${Button} on=${isLocked(at)} does=${act(isLocked(at) ? "unlock" : "lock", { words: [at + 1] })}>${word}<//>`)}
        </div>`}
      <div class="row even actions">
        <${Button} disabled=${writing} does=${act("redraw")}>${writing ? "Writing…" : "Other lines"}<//>
        <${Button} disabled=${writing || !lines.length} does=${act("rhyme")}>Another rhyme<//>
        <${Button} on=${place.chorus} title="Every verse sings the chorus" does=${act("chorus", { number: place.number, on: !place.chorus })}>Chorus<//>
        <${Button} disabled=${isWritten && !lines.length} does=${remove}>Remove<//>
      </div>
      <div id="lines" class="offers ${writing ? "writing" : ""}" role="group" aria-label="Suggestions" aria-busy=${writing}>
        ${offers.length > 1 && offers.map((text) => html`<${Button} key=${text} on=${accepted && text === lines[0]} does=${choose(text)}>${text}<//>`)}
      </div>
    </div>`;
}
