/** Lets coroutines sleep until something changes. */
export class Signal {
  readonly #sleepers = new Set<() => void>();

  /** Resolves at the next `notify`, or after `ms` if that is given. */
  wait(ms?: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        if (timer) clearTimeout(timer);
        this.#sleepers.delete(wake);
        resolve();
      };
      const timer = ms === undefined ? undefined : setTimeout(wake, ms);
      this.#sleepers.add(wake);
    });
  }

  notify(): void {
    for (const wake of this.#sleepers) wake();
  }
}
