// One audio element, which plays the recording or one separated voice. The page keeps the time, so that it
// holds still while a track loads, and so that a page without audio can be browsed.

const audio = $("audio");
const SPEEDS = [1, 1.25, 1.5, 2, 0.75];

const player = {
  time: 0,
  playing: false,
  solo: null,
  loaded: false, // and moved to `time`
  tracks: new Map(),
  onChange() {},

  load() {
    const key = this.solo?.number ?? "all", chunks = all(`script[data-track="${key}"]`);
    if (!chunks.length) return;
    if (!this.tracks.has(key)) {
      const blob = new Blob(chunks.map((chunk) => bytesOf(chunk.textContent)), { type: "audio/webm" });
      this.tracks.set(key, URL.createObjectURL(blob));
    }
    this.loaded = false;
    audio.src = this.tracks.get(key);
  },

  seek(time) {
    this.time = clamp(time, 0, length);
    if (this.loaded) audio.currentTime = this.time / 1000;
    this.onChange();
  },

  play(playing = true) {
    if ($("#play").disabled) return;
    if (playing && this.time >= length - 50) this.seek(0);
    this.playing = playing;
    if (!playing) audio.pause();
    else if (!audio.src) this.load();
    else if (this.loaded) this.resume();
    this.onChange();
  },

  resume() {
    audio.play().catch((error) => error.name === "AbortError" || this.play(false));
  },

  // One speaker, or everyone for null.
  hear(speaker) {
    if (speaker === this.solo || (speaker && !$(".solo", speaker.row))) return;
    this.solo = speaker;
    for (const one of speakers) {
      $(".solo", one.row)?.setAttribute("aria-pressed", one === speaker);
      for (const turn of one.turns) turn.classList.toggle("muted", Boolean(speaker) && one !== speaker);
    }
    this.load();
    this.onChange();
  },

  nextSpeed() {
    const speed = SPEEDS[(SPEEDS.indexOf(audio.playbackRate) + 1) % SPEEDS.length];
    audio.defaultPlaybackRate = audio.playbackRate = speed;
    $("#speed").textContent = `${speed}×`;
  },
};

let nextFrame;
function tick() {
  cancelAnimationFrame(nextFrame);
  if (!player.playing) return;
  if (player.loaded && !audio.seeking) player.time = Math.min(audio.currentTime * 1000, length);
  player.onChange();
  nextFrame = requestAnimationFrame(tick);
}

audio.addEventListener("loadedmetadata", () => {
  audio.currentTime = player.time / 1000;
  player.loaded = true;
  if (player.playing) player.resume();
});
// Media keys and the end of the audio start and stop it too.
audio.addEventListener("play", () => {
  player.playing = !audio.paused;
  tick();
});
audio.addEventListener("pause", () => {
  if (!audio.paused || !player.loaded) return;
  tick();
  player.play(false);
});
audio.addEventListener("error", () => {
  $("#trouble").hidden = false;
  player.play(false);
});
