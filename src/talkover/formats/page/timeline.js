// A lane for each speaker. A long recording is shown a minute at a time, over a strip with the whole of it.

const RULER = 22; // pixels; the names beside the lanes start as far down
const BAR = 3;
const LEVEL_TIME = 1000 / document.body.dataset.levelsASecond;

const timeline = {
  start: 0,
  span: 1,
  width: 0,
  drawn: null,

  resize() {
    this.width = $("#stage").clientWidth;
    const usual = this.width < 400 ? 20_000 : 60_000;
    this.span = length <= usual * 1.5 ? Math.max(length, 1) : usual;
    $("#whole").classList.toggle("brief", this.span >= length);
    this.drawn = null;
    this.show();
  },

  timeAt(event) {
    return this.start + (clamp(event.clientX - $("#stage").getBoundingClientRect().left, 0, this.width) / this.width) * this.span;
  },

  show() {
    if (player.time < this.start || player.time > this.start + this.span) this.start = player.time - this.span / 10;
    this.start = clamp(this.start, 0, length - this.span);
    const state = `${this.start} ${player.solo?.number}`;
    if (state !== this.drawn) {
      this.drawLanes();
      this.drawOverview();
      this.drawn = state;
    }
    $("#playhead").style.transform = `translateX(${((player.time - this.start) / this.span) * this.width}px)`;
  },

  drawLanes() {
    const { pen, width, height } = cleared($("#waves"));
    const x = (time) => ((time - this.start) / this.span) * width;
    const inView = (one) => one.end > this.start && one.start < this.start + this.span;
    const lane = (height - RULER) / speakers.length, card = colour("--card");

    const step = 1000 * ([1, 2, 5, 10, 15].find((seconds) => x(this.start + seconds * 1000) > 64) ?? 30);
    pen.font = `11px ${colour("--sans")}`;
    for (let time = Math.ceil(this.start / step) * step; x(time) < width; time += step) {
      paint(pen, colour("--line")).fillRect(Math.round(x(time)), 4, 1, height);
      if (x(time) + 5 + pen.measureText(clock(time)).width < width) paint(pen, colour("--soft")).fillText(clock(time), x(time) + 5, 13);
    }
    for (const { start, end } of overlaps.filter(inView)) {
      paint(pen, colour("--overlap"), 0.22).fillRect(x(start), RULER - 3, x(end) - x(start), height);
      paint(pen, colour("--overlap")).fillRect(x(start), RULER - 3, x(end) - x(start), 2.5);
    }
    for (const speaker of speakers) {
      const voice = colour("--voice", speaker.row), strength = strengthOf(speaker);
      const middle = RULER + lane * (speaker.number + 0.5), tallest = lane * 0.78;
      for (const { start, end } of speaker.segments.filter(inView)) {
        pen.beginPath();
        pen.roundRect(x(start), middle - tallest / 2, Math.max(x(end) - x(start) - 1, 2), tallest, 7);
        paint(pen, card, 0.8).fill();
        paint(pen, voice, (speaker.levels.length ? 0.12 : 0.7) * strength).fill();
        if (!speaker.levels.length) continue;
        paint(pen, voice, strength).beginPath();
        for (let at = Math.ceil(Math.max(x(start) + 2, 0) / BAR) * BAR; at < Math.min(x(end) - 4, width); at += BAR) {
          const [first, last] = [at, at + BAR].map((edge) => (this.start + (edge / width) * this.span) / LEVEL_TIME);
          const levels = speaker.levels.subarray(Math.floor(first), Math.ceil(last));
          const tall = Math.max((levels.reduce((a, b) => a + b, 0) / (levels.length || 1) / 255) * (tallest - 4), 2);
          pen.roundRect(at, middle - tall / 2, BAR - 1, tall, 1);
        }
        pen.fill();
      }
    }
  },

  // Each pixel is as strong as the share of its time in which the speaker talks.
  drawOverview() {
    const { pen, width, height } = cleared($("#overview"));
    if (!height) return;
    const x = (time) => (time / length) * width, lane = (height - 8) / speakers.length;
    for (const speaker of speakers) {
      const shares = new Float32Array(width), voice = colour("--voice", speaker.row);
      for (const { start, end } of speaker.segments) {
        for (let at = Math.floor(x(start)); at < x(end); at++) shares[at] += Math.min(x(end), at + 1) - Math.max(x(start), at);
      }
      shares.forEach((share, at) => {
        paint(pen, voice, Math.min(share, 1) * strengthOf(speaker)).fillRect(at, 4 + lane * speaker.number, 1, lane * 0.8);
      });
    }
    const wide = Math.max(x(this.span), 6);
    paint(pen, colour("--ink")).beginPath();
    pen.roundRect(clamp(x(this.start), 1, width - wide - 1), 1, wide, height - 2, 3);
    pen.lineWidth = 1.5;
    pen.stroke();
  },
};

const colour = (name, element = document.body) => getComputedStyle(element).getPropertyValue(name);
const strengthOf = (speaker) => (player.solo && player.solo !== speaker ? 0.25 : 1);
const paint = (pen, style, alpha = 1) => Object.assign(pen, { fillStyle: style, strokeStyle: style, globalAlpha: alpha });

function cleared(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas, pen = canvas.getContext("2d");
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  return { pen, width, height };
}
