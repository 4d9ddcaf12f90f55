// One job's IndexedDB database.

const FORMAT = 3;
// Format 1 had the first three. Keys are given with each write.
const STORES = ["events", "draft", "refused", "sent", "texts", "mark", "undo", "asides"];

const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

export class Storage {
  #database;
  #onfailure;

  /** `onblocked` is called while a tab with an earlier format is open, and `onfailure` when a write is lost. */
  async open(name, { onblocked, onfailure }) {
    const opening = indexedDB.open(name, FORMAT);
    opening.onblocked = onblocked;
    opening.onupgradeneeded = () => {
      const missing = STORES.filter((store) => !opening.result.objectStoreNames.contains(store));
      for (const store of missing) opening.result.createObjectStore(store);
    };
    this.#database = await result(opening);
    this.#database.onversionchange = () => this.#database.close();
    this.#onfailure = onfailure;
  }

  /** The values of each store, in the order of their keys, after all earlier writes. */
  read(...stores) {
    const reading = this.#database.transaction(stores);
    return Promise.all(stores.map((store) => result(reading.objectStore(store).getAll())));
  }

  /** `change` is given the stores by name. All of it is written, or none. */
  write(change) {
    try {
      const transaction = this.#database.transaction(STORES, "readwrite");
      transaction.onabort = this.#onfailure;
      change(Object.fromEntries(STORES.map((store) => [store, transaction.objectStore(store)])));
      transaction.commit();
    } catch {
      this.#onfailure();
    }
  }
}
