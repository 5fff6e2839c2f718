// The connection to the band, and all that the page knows of it.

import { capital, useEffect, useState } from "./ui.js";

const SILENCE = 1500; // milliseconds with no message, after which the connection counts as lost
const RETRY = 500, NOTICE = 7000, MOST_BARS = 400;

export const band = {
  link: "connecting", // or live, absent (no band behind the server), lost or unpaired
  declared: null, // the controls' choices and limits
  state: null,
  plans: [],
  bars: [], // the chords so far: each bar's number and symbols
  held: new Set(), // the player's keys
  lastInput: null, // its bytes, and when it came
  lastNote: -Infinity,
  lyricsSeen: 0,
  visits: 0, // how often the link has become live
  notice: null,
};
export const watchers = { redraw() {}, note() {}, barLine() {}, silence() {} };

let socket, watchdog, noticeTimer, lastId = 0;
const waiting = new Map();

export function tell(text, action) {
  band.notice = text ? { text: capital(text), action } : null;
  clearTimeout(noticeTimer);
  if (text) noticeTimer = setTimeout(() => tell(null), action ? 3 * NOTICE : NOTICE);
  watchers.redraw();
}

// Sends a command. The promise gets the reply, or an error that says why there is none.
export function ask(cmd, fields) {
  return new Promise((resolve, reject) => {
    if (band.link !== "live") throw new Error("There is no connection to the band");
    const message = JSON.stringify({ ...fields, cmd, id: ++lastId }), most = band.declared.largest_request;
    if (new Blob([message]).size >= most) throw new Error(`That is over the limit of ${most / 1e6} MB of text`);
    waiting.set(lastId, { resolve, reject });
    socket.send(message);
  });
}

const shown = (promise) => promise.catch((error) => tell(error.message));

// As `ask`, but a refusal is shown, and gives undefined.
export const send = (cmd, fields) => shown(ask(cmd, fields));
export const set = (changes) => send("set", changes);

export function panic() {
  band.held.clear();
  send("panic");
}

// The reply to a command, asked again whenever it may have changed. Only one is on its way at a time.
export function useReply(cmd, fields = {}, more = []) {
  const [reply, setReply] = useState(null), [turn] = useState({ busy: false, next: null });
  useEffect(() => {
    if (band.link !== "live" || !cmd) return;
    turn.next = () => ask(cmd, fields).catch((error) => ({ error: error.message }));
    if (!turn.busy) drain(turn, setReply);
  }, [cmd, JSON.stringify(fields), band.state?.revision, band.visits, ...more]);
  return reply;
}

async function drain(turn, setReply) {
  turn.busy = true;
  while (turn.next) {
    const next = turn.next;
    turn.next = null;
    const reply = await next();
    if (band.link === "live") setReply(reply);
  }
  turn.busy = false;
}

// Asks the page's own server. A refusal is thrown.
export async function post(path, query, body) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { method: "POST", body });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? response.statusText);
  return response;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// `what` is { song }, { take } or { lyric }, with its name.
export const fetchFile = async (what, suffix) => (await post("download", { ...what, suffix })).blob();

export function download(what, suffix) {
  const name = (what.song ?? what.take ?? what.lyric) + suffix;
  tell(`Making ${name}…`);
  return shown(fetchFile(what, suffix).then((blob) => (save(blob, name), tell(`Downloaded ${name}`))));
}

function lose(link) {
  band.link = link;
  band.held.clear();
  watchers.silence();
  watchers.redraw();
}

function noteChord(symbol, isNew) {
  const { bars, state } = band;
  if (isNew || !bars.length) band.bars = [...bars.slice(-MOST_BARS), { number: state.bar, symbols: [] }];
  const { symbols } = band.bars[band.bars.length - 1];
  if (symbol && symbol !== symbols[symbols.length - 1]) symbols.push(symbol);
}

const handlers = {
  declared: (event) => (band.declared = event),
  absent: () => lose("absent"),
  reply({ id, ok, error, ...reply }) {
    const { resolve, reject } = waiting.get(id) ?? {};
    waiting.delete(id);
    ok ? resolve?.(reply) : reject?.(new Error(error));
  },
  state(event) {
    if (band.link !== "live") Object.assign(band, { link: "live", visits: band.visits + 1, plans: [] });
    if (event.playing && band.state?.playing === false) band.bars = [];
    if (!event.playing) band.plans = [];
    band.state = event;
  },
  chord({ symbol }) {
    band.state.chord = symbol;
    if (!band.state.playing) return;
    // A chord on the first beat may come a moment after the beat, which the old one never had.
    if (band.state.clock && band.state.count === 1 && performance.now() - band.beatCame < 150) band.bars[band.bars.length - 1]?.symbols.pop();
    noteChord(symbol, !band.state.clock);
  },
  key: ({ name }) => (band.state.key = name),
  plan: (event) => (band.plans = [...band.plans.filter(({ bar }) => bar === event.bar - 1), event]),
  beat({ bar, count, bpm, time }) {
    Object.assign(band.state, { bar, count, bpm });
    band.beatCame = performance.now();
    if (count !== 1) return;
    watchers.barLine(time);
    if (band.state.playing) noteChord(band.state.chord, true);
  },
  midi: ({ part, bytes, time }) => part !== "player" && watchers.note(part, bytes, time),
  input({ bytes, time }) {
    const [status, pitch, velocity] = bytes, kind = status & 0xf0;
    band.lastInput = { bytes, at: performance.now() };
    if (kind === 0x90 && velocity) band.held.add(pitch), (band.lastNote = performance.now());
    else if (kind === 0x80 || kind === 0x90) band.held.delete(pitch);
    watchers.note("player", bytes, time);
  },
  phrase: () => band.lyricsSeen++,
  lyric: () => band.lyricsSeen++,
  notice: ({ text }) => tell(text),
};
const STATELESS = ["declared", "absent", "reply", "state", "notice"];

function hear({ data }) {
  expect(SILENCE);
  const events = JSON.parse(data).filter(({ type }) => band.state || STATELESS.includes(type));
  events.forEach((event) => handlers[event.type]?.(event));
  if (events.some(({ type }) => type !== "midi")) watchers.redraw();
}

// A network that has gone closes nothing, so silence is the only sign.
function expect(milliseconds) {
  clearTimeout(watchdog);
  watchdog = setTimeout(giveUp, milliseconds);
}

async function giveUp() {
  clearTimeout(watchdog);
  socket.onmessage = socket.onclose = null;
  socket.close();
  waiting.forEach(({ reject }) => reject(new Error("The connection was lost")));
  waiting.clear();
  lose("lost");
  const abort = new AbortController();
  setTimeout(() => abort.abort(), SILENCE);
  const response = await fetch("./", { method: "HEAD", signal: abort.signal }).catch(() => null);
  response?.status === 403 ? lose("unpaired") : setTimeout(connect, RETRY);
}

export function connect() {
  socket = new WebSocket(`ws://${location.host}/events`);
  socket.onmessage = hear;
  socket.onclose = giveUp;
  expect(3 * SILENCE);
}
