// The transcript as a file, under the names that the listener gave. The limits and escapes are those of captions.py.

const WIDTH = 42, LONGEST_CUE = 7000, SHORTEST_CUE = 1000;
const forSrt = (text) => text.replaceAll("{", "｛").replaceAll("}", "｝").replace(/[<\\]|&(?=#?\w+;)|--(?=>)|\d:(?=\d\d?:\d\d?[,.]\d)/g, "$&\u2060");
const forVtt = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const pieces = (text, width) => text.match(new RegExp(`.{1,${width}}`, "gu")) ?? [];

function cuesOf(labelled, escape) {
  const cues = [];
  for (const { speaker, words } of segments) {
    const name = escape(speaker.name);
    const label = labelled ? `${name.length < WIDTH ? name : `${pieces(name, WIDTH - 2)[0]}…`}:` : "";
    let cue = null;
    for (const word of words) {
      pieces(escape(word.text), WIDTH).forEach((text, n) => {
        const added = (line) => line + (line && ((word.spaced && !n) || line === label) ? " " : "") + text;
        const full = cue?.lines.length === 2 && added(cue.lines[1]).length > WIDTH;
        if (!cue || full || word.end - cue.start > LONGEST_CUE) cues.push((cue = { speaker, start: word.start, lines: [label] }));
        const last = cue.lines.pop();
        cue.lines.push(...(last && added(last).length > WIDTH ? [last, text] : [added(last)]));
        cue.end = Math.max(word.end, cue.start + 10);
      });
    }
  }
  cues.sort(byStart);
  for (const cue of cues) {
    const following = cues[lastBegun(cues, cue.end - 1) + 1];
    cue.end = Math.max(cue.end, Math.min(cue.start + SHORTEST_CUE, following?.start ?? Infinity));
  }
  return cues;
}

function timing({ start, end }, point) {
  const stamp = (time) => `${padded(time / 3.6e6)}:${clock(time % 3.6e6)}${point}${padded(time % 1000, 3)}`;
  return `${stamp(start)} --> ${stamp(end)}`;
}

const writers = {
  txt() {
    const stamp = (time) => `${clock(time + 50)}.${Math.floor((time + 50) / 100) % 10}`;
    return segments.map((one) => `[${stamp(one.start)} - ${stamp(one.end)}] ${one.speaker.name}: ${joined(one.words)}\n`);
  },
  srt: () => cuesOf(true, forSrt).map((cue, n) => `${n + 1}\n${timing(cue, ",")}\n${cue.lines.join("\n")}\n\n`),
  vtt: () => [
    "WEBVTT\n\n",
    ...cuesOf(false, String).map((cue) => `${timing(cue, ".")}\n<v ${forVtt(cue.speaker.name)}>${forVtt(cue.lines.join("\n"))}\n\n`),
  ],
  // The page as it will next open: with the new names, and nothing playing, found or muted.
  html() {
    const copy = document.documentElement.cloneNode(true);
    for (const element of all(".now, .hit, .muted", copy)) element.classList.remove("now", "hit", "chosen", "muted");
    for (const button of all(".solo", copy)) button.setAttribute("aria-pressed", false);
    $("audio", copy).removeAttribute("src");
    $("#found", copy).textContent = "";
    $("#speed", copy).textContent = "1×";
    $("#trouble", copy).hidden = true;
    return ["<!doctype html>\n", copy.outerHTML];
  },
};

function save(format) {
  const href = URL.createObjectURL(new Blob(writers[format](), { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: `${document.title}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
