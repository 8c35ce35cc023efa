// Marks the word that each person is saying, and keeps it in view until the listener scrolls away.

const LINGER = 250; // a word stays marked this long, so that the mark does not flicker between words

const reader = {
  marked: [],
  segment: null,
  following: true,

  show() {
    const time = player.time + 1; // browsers round a position down
    const words = speakers.map(({ words }) => words[lastBegun(words, time)]);
    const marked = words.filter((word) => word && time < word.end + LINGER && (player.playing || player.time));
    for (const word of this.marked) if (!marked.includes(word)) word.element.classList.remove("now");
    for (const word of marked) if (!this.marked.includes(word)) word.element.classList.add("now");
    this.marked = marked;

    const heard = player.solo?.segments ?? segments, segment = heard[lastBegun(heard, time)];
    if (segment !== this.segment && this.following && (player.playing || player.time)) bringIntoView(segment?.words[0]?.element);
    this.segment = segment;
    $("#follow").hidden = this.following || !player.playing;
  },

  follow() {
    this.following = true;
    this.segment = null;
  },
};

function bringIntoView(element) {
  if (!element) return;
  const top = Math.max($("#deck").getBoundingClientRect().bottom, 0), room = innerHeight - top;
  const offset = () => element.getBoundingClientRect().top - top;
  if (offset() > 8 && offset() < room * 0.65) return;
  const near = Math.abs(offset()) < innerHeight && !matchMedia("(prefers-reduced-motion)").matches;
  const scroll = (behavior) => {
    const deck = getComputedStyle($("#deck")).position === "sticky" ? $("#deck").offsetHeight : 0;
    scrollBy({ top: element.getBoundingClientRect().top - deck - (innerHeight - deck) * 0.3, behavior });
  };
  scroll(near ? "smooth" : "instant");
  // Sections get their true height only once they are near the screen.
  if (!near) requestAnimationFrame(() => requestAnimationFrame(() => scroll("instant")));
}

function rename(speaker, typed) {
  const input = $("input", speaker.row);
  speaker.name = input.value = input.defaultValue = typed.replace(/[\p{Cc}\s]+/gu, " ").trim() || speaker.name;
  for (const turn of speaker.turns) $("b", turn).textContent = speaker.name;
}
