// Mouse, touch and keyboard.

let shown;
player.onChange = () => {
  const now = clock(player.time), action = player.playing ? "Pause" : "Play";
  if (shown !== now + action) {
    shown = now + action;
    $("#now").textContent = $("#position").ariaValueText = now;
    $("#position").value = player.time;
    $("#play").ariaLabel = action;
  }
  timeline.show();
  reader.show();
};

function goTo(time) {
  reader.follow();
  player.seek(time);
}

// To the next item, or the one before. While playing, an item that has only just begun is stepped over.
function step(items, direction) {
  const here = direction > 0 ? lastBegun(items, player.time + 1) + 1 : lastBegun(items, player.time - (player.playing ? 700 : 2));
  if (items[here]) goTo(items[here].start);
}

const heard = (kind) => (player.solo ? [player.solo] : speakers).flatMap((speaker) => speaker[kind]).sort(byStart);
const toggleSolo = (speaker) => player.hear(player.solo === speaker ? null : speaker);

const KEYS = {
  " ": () => player.play(!player.playing),
  arrowleft: () => goTo(player.time - 5000),
  arrowright: () => goTo(player.time + 5000),
  j: () => step(heard("segments"), 1),
  k: () => step(heard("segments"), -1),
  ".": () => step(heard("words"), 1),
  ",": () => step(heard("words"), -1),
  o: () => step(overlaps, 1),
  "/": () => $("#query").select(),
  0: () => player.hear(null),
};
for (const speaker of speakers.slice(0, 9)) KEYS[speaker.number + 1] = () => toggleSolo(speaker);

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape") $("#save").open = false;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input:not(#position)")) return;
  if (["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End"].includes(key)) reader.following = false;
  if ((key === " " && target.matches("button, summary")) || !KEYS[key.toLowerCase()]) return;
  event.preventDefault();
  KEYS[key.toLowerCase()]();
});
for (const kind of ["wheel", "touchmove"]) addEventListener(kind, () => (reader.following = false), { passive: true });

addEventListener("click", ({ target, detail }) => {
  const button = target.closest("button");
  if (!target.closest("#save") || button) $("#save").open = false;
  if (detail) button?.blur(); // after a click, Space should play, not press the button again
  if (button?.dataset.save) save(button.dataset.save);

  const turn = target.closest(".turn"), from = target.matches(".at") ? $(".said", turn) : target.closest(".said > span");
  if (!from || (!button && !getSelection().isCollapsed)) return;
  if (player.solo && player.solo !== speakers[turn.dataset.speaker]) player.hear(null);
  goTo(spanOf(from.dataset.t).start);
  player.play();
});

$("#play").onclick = KEYS[" "];
$("#speed").onclick = () => player.nextSpeed();
$("#follow").onclick = () => reader.follow();
$("#position").oninput = ({ target }) => goTo(Number(target.value));
$("#stage").onpointerdown = ({ pointerId }) => $("#stage").setPointerCapture(pointerId);
$("#stage").onpointermove = $("#stage").onpointerup = (event) => {
  if ($("#stage").hasPointerCapture(event.pointerId)) goTo(timeline.timeAt(event));
};

let typing;
$("#query").oninput = ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => (typing = search.run(target.value)), 120);
};
$("#find").onsubmit = (event) => event.preventDefault();
$("#query").onkeydown = ({ key, shiftKey, target, isComposing }) => {
  if (key === "Escape") target.blur();
  if (key !== "Enter" || isComposing) return;
  if (typing) search.run(target.value);
  typing = clearTimeout(typing);
  search.visit(shiftKey ? -1 : 1);
};

for (const speaker of speakers) {
  const input = $("input", speaker.row);
  input.onchange = () => rename(speaker, input.value);
  input.onkeydown = ({ key, isComposing }) => {
    if (key === "Escape") input.value = speaker.name;
    if ((key === "Escape" || key === "Enter") && !isComposing) input.blur();
  };
  $(".solo", speaker.row)?.addEventListener("click", () => toggleSolo(speaker));
}

new ResizeObserver(() => timeline.resize()).observe($("#stage"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => timeline.resize());
timeline.resize(); // the observer's first call waits for a frame
player.onChange();
