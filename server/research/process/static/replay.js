// Plays a segment's edits. Each step is [ms, position, characters deleted or null for all, characters inserted].

const [replay, field, play, speed, clock, time] = ["replay", "field", "play", "speed", "clock", "time"].map((id) =>
  document.getElementById(id),
);
const { steps, length_ms: lengthMs } = JSON.parse(replay.dataset.frames);
let frame = null;

function show(ms) {
  let chars = [];
  let [start, end] = [0, 0];
  for (const [at, position, deleted, inserted] of steps) {
    if (at > ms) break;
    chars = deleted === null ? inserted : [...chars.slice(0, position), ...inserted, ...chars.slice(position + deleted)];
    [start, end] = deleted === null ? [0, 0] : [position, position + inserted.length];
  }
  const latest = document.createElement("ins");
  latest.textContent = chars.slice(start, end).join("");
  field.replaceChildren(chars.slice(0, start).join(""), latest, chars.slice(end).join(""));
  time.value = ms;
  clock.value = `${(ms / 1000).toFixed(1)} of ${(lengthMs / 1000).toFixed(1)} s`;
}

function stop() {
  cancelAnimationFrame(frame);
  frame = null;
  play.textContent = "Play";
}

function start() {
  let ms = time.valueAsNumber < lengthMs ? time.valueAsNumber : 0;
  let last = null;
  const advance = (now) => {
    ms = Math.min(lengthMs, ms + (now - (last ?? now)) * speed.value);
    last = now;
    show(ms);
    if (ms < lengthMs) frame = requestAnimationFrame(advance);
    else stop();
  };
  frame = requestAnimationFrame(advance);
  play.textContent = "Pause";
}

play.addEventListener("click", () => (frame === null ? start() : stop()));
time.addEventListener("input", () => {
  stop();
  show(time.valueAsNumber);
});
show(0);
