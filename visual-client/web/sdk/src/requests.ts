interface Waiter<Answer> {
  resolve(answer: Answer): void;
  reject(error: Error): void;
}

/** Promises that wait for the server, by the key that their answer will have. */
export class Requests<Key, Answer> {
  readonly #waiters = new Map<Key, Waiter<Answer>[]>();

  wait(key: Key): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#waiters.set(key, [...(this.#waiters.get(key) ?? []), { resolve, reject }]);
    });
  }

  resolve(key: Key, answer: Answer): void {
    for (const waiter of this.#take(key)) waiter.resolve(answer);
  }

  reject(key: Key, error: Error): void {
    for (const waiter of this.#take(key)) waiter.reject(error);
  }

  rejectAll(error: Error): void {
    for (const key of this.#waiters.keys()) this.reject(key, error);
  }

  #take(key: Key): Waiter<Answer>[] {
    const waiters = this.#waiters.get(key) ?? [];
    this.#waiters.delete(key);
    return waiters;
  }
}
