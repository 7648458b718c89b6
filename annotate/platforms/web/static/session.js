// A person's posts and answers, kept in step with the server. Nothing here draws.

import { ask } from "./link.js";
import { Outbox } from "./storage.js";

const BATCH = 10; // With the longest notes, that is well within the server's limit on size.
const LOW = 100; // Fewer posts in hand than this, and it asks for more.

export class Session {
  page = null; // What the server last told.
  outbox = null;
  trouble = null; // "offline", "busy" or "refused"
  lost = 0; // Answers that the server could not take.
  superseded = 0; // Answers over which a later one, from another device, stands.
  lastCounted; // Whether the answers that were last sent became votes.
  #clockOffset; // What to add to this device's clock, to have the server's.
  #fetchedAt = 0;
  #failures = 0;
  #running = false;
  #timer;

  constructor(changed) {
    this.changed = changed;
    const wake = () => document.hidden || this.sync({ afresh: true });
    addEventListener("online", wake);
    document.addEventListener("visibilitychange", wake);
    addEventListener("beforeunload", (event) => this.unsent && event.preventDefault());
  }

  get open() {
    return this.page.posts.filter((post) => !post.answers);
  }

  get left() {
    return this.page.left - this.page.posts.filter((post) => post.wasOpen && post.answers).length;
  }

  get unsent() {
    return this.outbox?.entries.length ?? 0;
  }

  find(key) {
    return this.page.posts.find((post) => post.key === key);
  }

  /** Keep an answer, a note or consent, with the time of giving, and send it when that can be done. */
  submit(submission) {
    this.outbox.add({ ...submission, at: Date.now() / 1000 + this.#clockOffset });
    this.#apply(submission);
    this.sync();
  }

  async sync({ afresh = false } = {}) {
    if (afresh) this.#fetchedAt = 0;
    if (this.#running) return;
    this.#running = true;
    clearTimeout(this.#timer);
    try {
      // One request at a time, so that what is fetched lacks only what is still in the outbox.
      while (this.unsent || this.#isStale()) {
        await (this.unsent ? this.#send() : this.#fetch());
        [this.trouble, this.#failures] = [null, 0];
        this.changed();
      }
    } catch (error) {
      this.trouble = { 403: "refused", 429: "busy" }[error.status] ?? "offline";
      this.#failures += 1;
    }
    this.#running = false;
    const seconds = this.trouble === "refused" ? 60 : Math.min(this.#failures || 5, 5);
    this.#timer = setTimeout(() => this.sync(), seconds * 1000);
    this.changed();
  }

  #isStale() {
    if (!this.#fetchedAt) return true;
    const inHand = this.open.length;
    const moreToHave = this.left > inHand && !this.page.capped && !this.page.has_left;
    const age = (Date.now() - this.#fetchedAt) / 1000;
    return (moreToHave && inHand < LOW) || (!document.hidden && age > (inHand ? 300 : 30));
  }

  async #send() {
    const batch = this.outbox.entries.slice(0, BATCH);
    const { receipts } = await ask("answers", batch);
    receipts.forEach((receipt, at) => {
      this.outbox.remove(batch[at]);
      if (receipt === "superseded") this.superseded += 1;
      else if (receipt === "held") this.page.held += 1;
      else if (receipt !== "saved" && batch[at].key) this.lost += 1;
    });
    this.lastCounted = receipts.every((receipt) => receipt === "saved");
    if (!this.lastCounted || this.page.held) this.#fetchedAt = 0;
  }

  async #fetch() {
    const page = await ask("work");
    for (const post of page.posts) post.wasOpen = !post.answers;
    [this.page, this.#fetchedAt] = [page, Date.now()];
    this.#clockOffset ??= page.now - Date.now() / 1000;
    this.outbox ??= new Outbox(page.owner);
    for (const submission of this.outbox.entries) this.#apply(submission);
  }

  #apply({ key, answers, note, consent, background = {}, withdraw }) {
    const { page } = this;
    Object.assign(this.find(key) ?? {}, { note }, answers && { answers });
    if (consent && consent === page.consent?.digest) page.consent.given = true;
    page.background_given = withdraw ? [] : [...page.background_given, ...Object.keys(background)];
  }
}
