// A clock that runs fast, so that a test sees a minute's lease expire in seconds.

export const realNow = Date.now;
const realTimeout = setTimeout;
let [epoch, speed, skipped] = [0, 1, 0];

export const toReal = (time) => Math.ceil(epoch + (time - skipped - epoch) / speed);
export const fromReal = (time) => Math.floor(epoch + (time - epoch) * speed + skipped);

/** Sets how far the clock has jumped ahead in all. */
export function skipTo(ms) {
  skipped = ms;
}

export function setClock(clock) {
  ({ epoch, speed } = clock);
  Date.now = () => fromReal(realNow());
  globalThis.setTimeout = (work, ms = 0) => realTimeout(work, Math.ceil(ms / speed));
}
