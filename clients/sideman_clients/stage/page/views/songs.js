// Songs: the library, the set lists and the styles.

import { band, download, post, send, set, tell, useReply, watchers } from "../band.js";
import { Button, Opener, Sheet } from "../parts/controls.js";
import { Styles } from "../parts/styles.js";
import { counted, html, musical, useEffect, useRef, useState } from "../ui.js";
import { Editor, NEW_CHART } from "./editor.js";
import { SetLists } from "./setlists.js";

export const FORMATS = { ".pdf": "Lead sheet (PDF)", ".musicxml": "MusicXML", ".mxl": "MusicXML, zipped", ".cho": "ChordPro", ".mid": "MIDI", ".kar": "Karaoke", ".chart": "Chart text" };

let report = null; // of the last import, until it is closed

// Shows what an import did, from its replies. Problems and assumptions stay until they are read.
function showReport(replies) {
  const all = (name) => replies.flatMap((reply) => reply[name] ?? []);
  const count = (name) => replies.reduce((sum, reply) => sum + (reply.counts?.[name] ?? reply[name]?.length ?? 0), 0);
  const added = count("added") === 1 ? `Added ${all("added")[0]}` : `${count("added")} added`;
  const summary = [added, count("known") && `${count("known")} there already`, count("problems") && `${count("problems")} not read`].filter(Boolean).join(", ");
  const details = [...all("problems"), ...all("readings")];
  // A file may be dropped on any view, so what came of it is one touch away.
  const [name, ...others] = [...all("added"), ...all("known")], isStyle = replies.some((reply) => reply.is_style && reply.added.length + reply.known.length);
  const use = isStyle ? { name: "Use it", does: () => set({ style: name }) } : { name: "Open", does: () => playSong({ name }) };
  tell(details.length ? null : summary, name && !others.length && use);
  if (details.length) (report = { summary, details }), (location.hash = "songs");
}

export async function addFiles(files) {
  const replies = [], most = band.declared.largest_upload;
  for (const file of files) {
    tell(`Adding ${file.name}…`);
    try {
      if (file.size > most) throw new Error(`over the limit of ${most / 1e6} MB`);
      replies.push(await (await post("upload", { name: file.name }, file)).json());
    } catch (error) {
      replies.push({ problems: [`${file.name}: ${error.message}`] });
    }
  }
  showReport(replies);
}

async function addText(text) {
  tell("Adding…");
  const reply = await send("paste", { text });
  if (reply) showReport([reply]);
  return reply;
}

function Adder({ close, edit }) {
  const [text, setText] = useState(""), picker = useRef(), { largest_upload, largest_request } = band.declared;
  return html`
    <div class="tiles">
      <${Button} does=${() => picker.current.click()}>Choose files<//>
      <${Button} does=${() => (close(), edit({ text: NEW_CHART }))}>Write a chart<//>
    </div>
    <input ref=${picker} type="file" multiple hidden onChange=${({ target }) => (addFiles([...target.files]), close())} />
    <p class="quiet">iReal Pro, ChordPro, chords over words, MusicXML, ABC, MIDI, or a style. You can also drop files anywhere
      on the page. A file may have ${largest_upload / 1e6} MB, and a text ${largest_request / 1e6} MB.</p>
    <textarea aria-label="Song text or link" placeholder="Or paste a song or an iReal Pro link" rows="4" value=${text} onInput=${({ target }) => setText(target.value)} />
    <${Button} disabled=${!text.trim()} does=${async () => (await addText(text)) && close()}>Add this text<//>`;
}

export async function playSong(fields, view = "chart") {
  if (await send("song", fields)) location.hash = view;
}

function SongSheet({ name, has_melody, close, edit }) {
  const lists = useReply("setup")?.setlists ?? {};
  async function open() {
    const reply = await send("source", { name });
    if (reply) close(), edit({ name, text: reply.text });
  }
  async function remove() {
    const reply = await send("remove", { name });
    if (reply) close(), tell(`Removed ${name}`, { name: "Undo", does: () => send("restore", { name: reply.title }) });
  }
  const append = async (list) => (await send("arrange", { name: list, songs: [...lists[list], name] })) && (close(), tell(`Added to ${list}`));
  return html`
    <${Sheet} title=${name} close=${close}>
      <div class="tiles">
        <${Button} does=${() => playSong({ name })}>Play<//><${Button} does=${open}>Edit<//><${Button} does=${remove}>Remove<//>
        ${has_melody && html`<${Button} does=${() => playSong({ name }, "lyrics")}>Write words<//>`}
        ${Object.keys(lists).map((list) => html`<${Button} does=${() => append(list)}>Add to ${list}<//>`)}
      </div>
      <h3>Download</h3>
      <div class="tiles">
        ${band.declared.song_suffixes.map((suffix) => html`<${Button} does=${() => download({ song: name }, suffix)}>${FORMATS[suffix] ?? suffix}<//>`)}
      </div>
    <//>`;
}

const facts = (song) =>
  song.problem || [song.composer, musical(song.key), song.meter, song.bars && counted(song.bars, "bar"), song.in_songbook && "songbook"].filter(Boolean).join(" · ");

function Library() {
  const [search, setSearch] = useState(""), [chosen, setChosen] = useState(null), [editing, setEditing] = useState(null);
  const { songs, total, error } = useReply("songs", { search }) ?? {};
  useEffect(() => {
    const paste = ({ target, clipboardData: { files }, clipboardData }) => {
      if (target.matches?.("input, textarea")) return;
      files.length ? addFiles([...files]) : addText(clipboardData.getData("text"));
    };
    addEventListener("paste", paste);
    return () => removeEventListener("paste", paste);
  }, []);
  const row = (song) => html`
    <li key=${song.name}>
      <${Button} class="entry" aria-current=${song.name === band.state.song} does=${() => (song.problem ? setChosen(song) : playSong({ name: song.name }))}>
        <b>${song.name}</b><small class=${song.problem && "problem"}>${facts(song)}</small>
      <//>
      <${Button} aria-label="More for ${song.name}" does=${() => setChosen(song)}>⋯<//>
    </li>`;
  return html`
    <div class="row toolbar">
      <input type="search" aria-label="Search songs" placeholder="Title or composer" value=${search} onInput=${({ target }) => setSearch(target.value)} />
      <${Opener} title="Add songs" content=${(close) => html`<${Adder} close=${close} edit=${setEditing} />`}>Add<//>
      <${Button} disabled=${!band.state.place && !band.state.song} does=${() => send("free")}>No song<//>
    </div>
    <div class="scroll">
      <ul class="list columns">${songs?.map(row)}</ul>
      <p class="quiet">${error ?? (!songs ? "Looking…" : !total ? "No song matches." : total > songs.length && `Search to find the other ${total - songs.length}.`)}</p>
    </div>
    ${chosen && html`<${SongSheet} ...${chosen} close=${() => setChosen(null)} edit=${setEditing} />`}
    ${editing && html`<${Editor} ...${editing} close=${() => setEditing(null)} />`}`;
}

const SHELVES = { Library, "Set lists": SetLists, Styles: () => html`<div class="scroll stack"><${Styles} /></div>` };

export function Songs() {
  const [shelf, setShelf] = useState("Library");
  return html`
    <div class="row toolbar even">
      ${Object.keys(SHELVES).map((name) => html`<${Button} on=${name === shelf} does=${() => setShelf(name)}>${name}<//>`)}
    </div>
    <${SHELVES[shelf]} />
    ${report && html`
      <${Sheet} title=${report.summary} close=${() => ((report = null), watchers.redraw())}>
        ${report.details.map((text) => html`<p>${text}</p>`)}
      <//>`}`;
}
