// What the phone keeps: unsent answers and a few preferences, and never a post.

const PREFIX = "saring:";
// For a browser that forbids storage, or has no room left.
const unstored = new Map();

export function recall(name) {
  try {
    return unstored.get(name) ?? JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
    unstored.delete(name);
  } catch {
    unstored.set(name, value);
  }
}

function names() {
  try {
    const stored = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return [...stored.map((key) => key.slice(PREFIX.length)), ...unstored.keys()];
  } catch {
    return [...unstored.keys()];
  }
}

/** A person's unsent answers. Each is stored on its own, so that two tabs lose none. */
export class Outbox {
  constructor(owner) {
    this.prefix = `outbox:${owner}:`;
  }

  /** Oldest first. */
  get entries() {
    const stored = names().filter((name) => name.startsWith(this.prefix));
    return stored
      .map(recall)
      .filter(Boolean)
      .sort((first, second) => first.order - second.order);
  }

  /** Whether the browser has refused to keep any. */
  get atRisk() {
    return [...unstored.keys()].some((name) => name.startsWith(this.prefix));
  }

  add(submission) {
    const id = [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("");
    const order = (this.entries.pop()?.order ?? 0) + 1;
    remember(this.prefix + id, { ...submission, id, order });
  }

  remove({ id }) {
    if (!unstored.delete(this.prefix + id)) localStorage.removeItem(PREFIX + this.prefix + id);
  }
}
