// The transcript, read from the page itself. Times are in milliseconds.

const $ = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byStart = (a, b) => a.start - b.start;
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const padded = (number, digits = 2) => String(Math.floor(number)).padStart(digits, "0");

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return bytes;
}

function spanOf(text) {
  const [start, end] = text.split(" ").map(Number);
  return { start, end };
}

function clock(time) {
  const hours = Math.floor(time / 3.6e6);
  return `${hours ? `${hours}:` : ""}${padded((time / 6e4) % 60)}:${padded((time / 1000) % 60)}`;
}

// The index of the last item that has begun by `time`, or -1.
function lastBegun(items, time) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].start <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const length = Number(document.body.dataset.length);
const overlaps = document.body.dataset.overlaps.split(",").filter(Boolean).map(spanOf);

const speakers = all(".person").map((row, number) => ({
  number, row, name: $("input", row).defaultValue, levels: bytesOf(row.dataset.levels), turns: [], segments: [],
}));

for (const turn of all(".turn")) {
  const speaker = speakers[turn.dataset.speaker];
  speaker.turns.push(turn);
  for (const said of all(".said", turn)) {
    const words = [...said.children].map((element) => ({
      ...spanOf(element.dataset.t), element, text: element.textContent, spaced: element.previousSibling?.nodeType !== 1,
    }));
    speaker.segments.push({ ...spanOf(said.dataset.t), speaker, words });
  }
}
for (const speaker of speakers) speaker.words = speaker.segments.flatMap((segment) => segment.words).sort(byStart);

const segments = speakers.flatMap((speaker) => speaker.segments).sort(byStart);
const joined = (words) => words.map((word, n) => (n && word.spaced ? " " : "") + word.text).join("");
