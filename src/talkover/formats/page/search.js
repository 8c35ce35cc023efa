// Finds a phrase in one person's speech, whoever talks across it. Case, accents and punctuation do not count.

const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f\p{P}]/gu, "");

const search = {
  hits: [],
  chosen: 0,

  run(query) {
    for (const word of this.hits.flat()) word.element.classList.remove("hit", "chosen");
    const phrase = plain(query).replace(/\s+/g, " ").trim();
    this.hits = phrase ? speakers.flatMap((speaker) => hitsIn(speaker, phrase)).sort((a, b) => byStart(a[0], b[0])) : [];
    for (const word of this.hits.flat()) word.element.classList.add("hit");
    $("#found").value = phrase && "None";
    this.visited = false;
    this.choose(0);
  },

  choose(index) {
    if (!this.hits.length) return;
    for (const word of this.hits[this.chosen] ?? []) word.element.classList.remove("chosen");
    this.chosen = (index + this.hits.length) % this.hits.length;
    for (const word of this.hits[this.chosen]) word.element.classList.add("chosen");
    $("#found").value = `${this.chosen + 1} of ${this.hits.length}`;
    reader.following = false;
    bringIntoView(this.hits[this.chosen][0].element);
  },

  // Moves the audio to the chosen hit and, from then on, to the next or the one before.
  visit(step) {
    if (!this.hits.length) return;
    this.choose(this.chosen + (this.visited ? step : 0));
    this.visited = true;
    player.seek(this.hits[this.chosen][0].start);
  },
};

function hitsIn(speaker, phrase) {
  if (!speaker.index) {
    speaker.index = { text: "", places: [] };
    for (const word of speaker.words) {
      const text = plain(word.text);
      if (text && word.spaced) speaker.index.text += " ";
      speaker.index.places.push({ start: speaker.index.text.length });
      speaker.index.text += text;
    }
  }
  const { text, places } = speaker.index, hits = [];
  for (let at = text.indexOf(phrase); at >= 0; ) {
    const last = lastBegun(places, at + phrase.length - 1);
    hits.push(speaker.words.slice(lastBegun(places, at), last + 1));
    at = text.indexOf(phrase, places[last + 1]?.start ?? text.length);
  }
  return hits;
}
