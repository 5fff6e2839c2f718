// Lyrics: the theme and title, the whole lyric with one line open for work, and saving it.

import { band, download, save, send, set, tell, useReply, watchers } from "../band.js";
import { Button, Field, Opener, Prompt, Setting, Sheet } from "../parts/controls.js";
import { LineEditor, Marked } from "../parts/line_editor.js";
import { capital, counted, html, useEffect, useRef, useState } from "../ui.js";
import { FORMATS } from "./songs.js";

const UNDO = { name: "Undo", does: () => send("undo") };
const keyOf = ({ verse, number }) => `${verse}.${number}`;
const isOpen = ({ accepted, repeats }) => !accepted && !repeats;

// The clipboard's own interface is missing on a phone's plain HTTP.
function copy(text) {
  addEventListener("copy", (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault()), { once: true });
  tell(document.execCommand("copy") ? "Copied" : "This browser will not copy: download instead");
}

const nameOf = (lyric) => band.state.title || lyric.song || lyric.lyrics[0]?.lines[0] || "Lyric";

function Saver({ lyric, close }) {
  const [isBusy, setBusy] = useState(false);
  async function keep(title) {
    if (isBusy) return;
    setBusy(true);
    const reply = await send("save-lyric", { title });
    setBusy(false);
    if (!reply) return;
    if (lyric.written && !band.state.playing) await send("song", { name: reply.name }); // so that its chart has the new words
    close();
    tell(`Saved ${reply.name} in your songs`);
  }
  const get = (suffix) => download({ lyric: nameOf(lyric) }, suffix);
  return html`
    <${Prompt} label="Name in your songs" action=${isBusy ? "Saving…" : "Save the song"} initial=${nameOf(lyric)} submit=${keep} />
    ${lyric.song && html`<p class="quiet">The name “${lyric.song}” changes that song. Any other makes a new one.</p>`}
    <h3>Download the words under the notes</h3>
    <div class="tiles">${band.declared.lyric_suffixes.map((suffix) => html`<${Button} does=${() => get(suffix)}>${FORMATS[suffix]}<//>`)}</div>
    <h3>The words alone</h3>
    <div class="tiles">
      <${Button} does=${() => save(new Blob([lyric.text]), `${nameOf(lyric)}.txt`)}>Text<//>
      <${Button} does=${() => copy(lyric.text)}>Copy<//>
    </div>`;
}

function SongPicker({ close }) {
  const [search, setSearch] = useState(""), songs = useReply("songs", { search })?.songs?.filter((song) => song.has_melody);
  const row = ({ name }) => html`<li key=${name}><${Button} class="entry" does=${async () => (await send("song", { name })) && close()}><b>${name}</b><//></li>`;
  return html`
    <input type="search" aria-label="Search songs" placeholder="Title or composer" value=${search} onInput=${({ target }) => setSearch(target.value)} />
    <ul class="list">${songs?.map(row)}</ul>
    <p class="quiet">${!songs ? "Looking…" : !songs.length && "No song with a melody matches."}</p>`;
}

const SongOpener = (rest) => html`<${Opener} title="Words for a song" content=${(close) => html`<${SongPicker} close=${close} />`} ...${rest} />`;

function Drafts({ close }) {
  const drafts = useReply("drafts")?.drafts ?? [];
  const when = (changed) => new Date(1000 * changed).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const row = ({ name, title, lines, changed }) => html`
    <li key=${name}>
      <${Button} class="entry" does=${async () => (await send("open-draft", { name })) && close()}>
        <b>${title || "Untitled"}</b><small>${counted(lines, "line")} · ${when(changed)}</small>
      <//>
    </li>`;
  return drafts.length > 0 && html`<h3>Drafts that are not saved as songs</h3><ul class="list">${drafts.map(row)}</ul>`;
}

function More({ lyric, close }) {
  const then = (cmd, fields, ...notice) => async () => (await send(cmd, fields)) && (close(), tell(...notice));
  const verses = lyric.lyrics[lyric.lyrics.length - 1]?.verse ?? 0;
  return html`
    <${Setting} name="rhyme" label="Rhyme scheme, such as AABB, ABAB or XAXA" />
    <div class="tiles">
      <${Button} disabled=${!verses} does=${then("rewrite", { all: true }, "Writing every line again", UNDO)}>New words for every line<//>
      ${verses > 1 && html`<${Button} does=${then("drop", { verse: verses }, `Removed verse ${verses}`, UNDO)}>Remove verse ${verses}<//>`}
      ${!lyric.written && html`<${Setting} name="new_lines" label="Playing adds lines" />`}
      <${Button} disabled=${!verses} does=${then("new-lyric", {}, "What you had worked on is among the drafts, under Options")}>Start again<//>
      <${SongOpener} content=${(inner) => html`<${SongPicker} close=${() => (inner(), close())} />`} />
      ${lyric.written && html`<${Button} does=${then("free", {}, null)}>Words for what I play<//>`}
    </div>
    <${Drafts} close=${close} />`;
}

function heading(row, before, verses) {
  const opens = !before || before.verse !== row.verse, verse = verses > 1 ? `Verse ${row.verse}` : "Verse";
  if (row.chorus) return (opens || !before.chorus) && "Chorus";
  return (opens || before.chorus) && verse;
}

function Line({ row, ...rest }) {
  const { lines, pieces, problems, accepted, writing, notes } = row;
  const blank = writing ? "Writing…" : accepted ? "No words" : `No words yet for these ${counted(notes, "note")}`;
  return html`
    <${Button} class="entry line ${accepted ? "" : "quiet"} ${writing ? "writing" : ""}" ...${rest}>
      <span>${lines.length ? html`<${Marked} pieces=${pieces} problems=${problems} />` : html`<i>${blank}</i>`}${accepted && lines.length > 0 && "✓"}</span>
      ${problems.length > 0 && html`<small class="problem">${problems[0].text}</small>`}
    <//>`;
}

function status({ lyrics, writer, saved, song, written }) {
  const waiting = new Set(lyrics.filter((row) => row.writing).map((row) => row.repeats ?? row.number)).size;
  if (!writer) return "The writer is starting…";
  if (waiting) return `Writing ${counted(waiting, "line")}… (${writer})`;
  const kept = !lyrics.length ? "" : saved ? `Saved in ${song}. ` : "Not saved yet. ";
  return `${kept}${!written && !band.state.new_lines ? "Playing adds no lines. " : ""}Words by ${writer}`;
}

// On a wide screen the open line is beside the lyric, and on a narrow one over it.
const WIDE = matchMedia("(min-width: 760px) and (min-height: 500px)");
WIDE.addEventListener("change", () => watchers.redraw());

function Hints({ lyric, choose }) {
  const rows = lyric.lyrics;
  if (!rows.length) {
    return html`
      <p>Type what the song is about. Then play a phrase of its tune, and pause: the band suggests words that fit the notes.</p>
      <p class="quiet">With no keyboard, use the middle row of letters, or the keys in the Play view.</p>
      <p><${SongOpener}>Or write words for a song of the library<//></p>`;
  }
  if (rows.some((row) => isOpen(row) && !row.lines.length && !row.writing)) return html`<p><${Button} class="go" does=${() => send("rewrite")}>Write the words<//></p>`;
  if (rows.some((row) => row.writing)) return null;
  const hint = (text, action, does) => html`<div class="row hint"><p class="quiet">${text}</p><${Button} does=${does}>${action}<//></div>`;
  const rewrite = async () => (await send("rewrite", { all: true })) && tell("Writing every line again", UNDO);
  const isUntouched = lyric.written && rows.every(({ lines, own }) => !lines.length || (own.length === 1 && own[0] === lines[0]));
  const title = band.state.title.toLowerCase(), offering = rows.find(({ lines }) => lines.some((text) => text.toLowerCase().includes(title)));
  return [
    isUntouched && hint("Touch a line to change it.", "All new words", rewrite),
    title && !lyric.sings_title && hint("No line sings the title yet.", offering ? "See lines that do" : "Write one", () => (offering ? choose(keyOf(offering)) : send("title"))),
  ];
}

export function Lyrics() {
  const reply = useReply("lyrics", {}, [band.lyricsSeen]), [chosen, setChosen] = useState(null), scroller = useRef();
  const lyric = reply?.lyrics && reply, rows = lyric?.lyrics ?? [], verses = rows[rows.length - 1]?.verse, isWide = WIDE.matches;
  // Until the user chooses a line, the one that was played last is open.
  const latest = lyric?.written ? undefined : rows.filter((row) => row.verse === 1).pop();
  const open = rows.find((row) => keyOf(row) === chosen) ?? (isWide ? latest : undefined), inView = open ?? latest;
  useEffect(() => void scroller.current?.querySelector(".in-view")?.scrollIntoView({ block: "nearest" }), [inView && keyOf(inView)]);
  useEffect(() => void (isWide && !document.activeElement?.matches(".editing input") && setChosen(null)), [latest?.number]);
  if (!lyric) return html`<div class="scroll"><p class="quiet">${reply?.error ? `${capital(reply.error)}.` : "Looking…"}</p></div>`;

  async function setTheme(theme) {
    if ((await set({ theme })) && rows.some(isOpen) && (await send("rewrite"))) tell("Writing the lines with no ✓ for this theme", UNDO);
  }
  async function addVerse() {
    if (await send("verse")) setTimeout(() => scroller.current?.querySelector(`[data-verse="${verses + 1}"]`)?.scrollIntoView(), 300);
  }
  function item(row, index) {
    const key = keyOf(row), name = heading(row, rows[index - 1], verses);
    return html`
      <li key=${key} data-verse=${row.verse} class="${row === inView ? "in-view" : ""} ${row.opens_stanza && !name ? "stanza" : ""}">
        ${name && html`<h2>${name}</h2>`}
        <${Line} row=${row} aria-current=${row === open} does=${() => setChosen(key)} />
      </li>`;
  }
  const source = open && rows.find(({ number }) => number === (open.repeats ?? open.number));
  const editor = open && html`<${LineEditor} key=${source.number} row=${source} place=${open} isWritten=${lyric.written} stay=${() => setChosen(keyOf(open))} />`;
  const neighbour = (step) => {
    const row = rows[rows.indexOf(open) + step];
    return row && html`<${Button} class="entry quiet" aria-label=${step < 0 ? "The line before" : "The line after"} does=${() => setChosen(keyOf(row))}><span>${row.lines[0] ?? "…"}</span><//>`;
  };
  const isBusy = !lyric.writer || rows.some((row) => row.writing);
  return html`
    <div class="lyrics">
      <div class="row brief">
        <${Field} label="Theme" placeholder="What is it about?" maxlength="200" value=${band.state.theme} commit=${setTheme} />
        <${Field} label="Title" placeholder="For the chorus" maxlength="200" value=${band.state.title} commit=${(title) => set({ title })} />
      </div>
      <div class="panes">
        <div class="scroll" ref=${scroller}>
          <${Hints} lyric=${lyric} choose=${setChosen} />
          <ol id="lyric">${rows.map(item)}</ol>
        </div>
        ${isWide && rows.length > 0 && html`<div class="scroll">${editor ?? html`<p class="quiet">Choose a line to type your own words, or to get others.</p>`}</div>`}
      </div>
      <p id="writer" role="status" class=${isBusy ? "writing" : ""}>${status(lyric)}</p>
      <div class="row even">
        <${Button} disabled=${!rows.length} does=${({ detail }) => detail < 2 && addVerse()}>Add a verse<//>
        <${Button} does=${UNDO.does}>Undo<//>
        <${Opener} title="Save and download" disabled=${!rows.length} content=${(close) => html`<${Saver} lyric=${lyric} close=${close} />`}>Save<//>
        <${Opener} title="This lyric" content=${(close) => html`<${More} lyric=${lyric} close=${close} />`}>Options<//>
      </div>
    </div>
    ${!isWide && open && html`
      <${Sheet} title=${open.chorus ? "A line of the chorus" : `A line of verse ${open.verse}`} close=${() => setChosen(null)}>
        ${neighbour(-1)}${editor}${neighbour(1)}
      <//>`}`;
}
