// The annotator's page: which screen is due, and what taps and keys do.

import { Draft, SKIP } from "./draft.js";
import * as screens from "./screens.js";
import { Session } from "./session.js";
import { recall, remember } from "./storage.js";
import { language, say, switchLanguage } from "./wording.js";

const BREAK_MINUTES = 5; // A gap this long between two answers was a break.

const $ = (selector) => document.querySelector(selector);
const session = new Session(update);
let draft = null;
let previous = null; // The post that was last answered.
let isPausing = false;
let isReviewing = false; // Whether the person has opened their consent and background.
let background = {}; // What they have chosen about themselves, and not yet sent.
let drawn = null; // What the screen was drawn from. It is left alone until that changes.

// Which screen

function dueScreen() {
  const { page, trouble } = session;
  if (trouble === "refused") return ["message", "🔗", "refused"];
  if (!page) return trouble ? ["message", "📶", "waiting"] : ["message", "", "loading"];
  if (isReviewing) return ["review"];
  if (page.has_left) return ["message", "", "hasLeft"];
  if (page.marking?.marked && !session.unsent) return ["marking"];
  const isAtWork = draft || session.open.length;
  const isWelcomed = recall(`welcomed:${page.owner}`) && page.consent?.given !== false;
  if (isAtWork && !isWelcomed) return ["welcome"];
  if (isAtWork) return isPausing ? ["message", "🍵", "pause"] : ["post"];
  if (session.unsent) return ["message", trouble ? "📶" : "", "sending"];
  if (session.left) return page.capped ? ["message", "🌙", "capped"] : ["message", "📶", "waiting"];
  return ["message", "✓", "done"];
}

function draw(kind, symbol, name) {
  const { page } = session;
  if (kind === "welcome") return screens.welcome(page, session.left, background, start);
  if (kind === "review") return screens.review(page, background, { finish, withdraw });
  if (kind === "marking") return screens.marking(page.marking, page);
  if (kind === "post") {
    const forward = draft.post.answers && draft.isAtStart && (() => turnTo(neighbour(1)));
    return screens.post(draft, previous, { give, skip, toggle, note, back: wayBack(), forward });
  }
  const text = name === "done" && page.held ? "doneButHeld" : `${name}Text`;
  const lines = [
    name !== "loading" && say(text, page?.daily_cap, page && session.left),
    name === "done" && page.training && !page.closed && say("awaitMarking"),
  ];
  const back = ["done", "capped", "sending"].includes(name) && wayBack();
  return screens.message(symbol, say(name), lines, { back, resume: name === "pause" && resume });
}

function update({ afresh = false } = {}) {
  const { page } = session;
  const questions = JSON.stringify(page?.questions);
  if (draft && (!session.find(draft.post.key) || questions !== draft.basis)) draft = null;
  if (draft) draft.post = session.find(draft.post.key);
  previous &&= session.find(previous.key);
  const screen = dueScreen();
  if (screen[0] === "post" && !draft) begin(session.open[0]);
  const basis = JSON.stringify([
    screen,
    language,
    draft?.post.key,
    questions,
    page?.closed,
    page?.held,
    page?.marking,
    ["welcome", "review"].includes(screen[0]) && [page.consent?.digest, page.background],
  ]);
  if (afresh || basis !== drawn) {
    drawn = basis;
    $("#screen").className = `is-${screen[0]}`;
    $("#screen").replaceChildren(
      ...draw(...screen)
        .flat()
        .filter(Boolean),
    );
    $("[data-focus]").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  draft?.time(screen[0] === "post" && !document.hidden && !$("dialog[open]"));
  drawHeader();
}

function drawHeader() {
  const { page, trouble, unsent, lost, superseded, outbox } = session;
  document.documentElement.lang = language;
  for (const part of document.querySelectorAll("[data-say]")) write(part, say(part.dataset.say));
  write($("#language"), say("otherLanguage"));
  $("#language").setAttribute("aria-label", say("switchLanguage"));
  if (!page) return;
  const done = page.total - session.left;
  // A leaver's total lacks the answers that were still on the phone.
  write($("#count"), page.has_left ? "" : `${done} / ${page.total}`);
  Object.assign($("#progress"), { max: page.total || 1, value: done, hidden: false });
  $("#progress").setAttribute("aria-label", say("progress", done, page.total));
  $("#open-guideline").hidden = false;
  $("#saved").className = savingState();
  write($("#saved"), say($("#saved").className, unsent));
  const offline =
    unsent && trouble && trouble !== "refused" && say(outbox.atRisk ? "atRisk" : "offline");
  const notices = [
    offline,
    page.held && say("heldText", page.held),
    lost && say("lost", lost),
    superseded && say("superseded", superseded),
  ];
  write($("#notice"), notices.filter(Boolean).join(" "));
}

function savingState() {
  if (session.unsent) return session.trouble ? "unsent" : "saving";
  if (draft && !draft.isAtStart) return "begun";
  const { lastCounted, lost, superseded, page } = session;
  return !lastCounted && (page.held || lost || superseded) ? "uncounted" : "saved";
}

/** A screen reader would announce the same words again. */
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// What buttons do

function start() {
  const { owner, consent } = session.page;
  remember(`welcomed:${owner}`, true);
  declare(consent && !consent.given && { consent: consent.digest });
}

function finish() {
  isReviewing = false;
  declare();
}

function withdraw() {
  if (!confirm(say("confirmWithdraw"))) return;
  background = {};
  declare({ withdraw: true });
}

/** It goes into the queue of answers, with any background that was chosen. */
function declare(what) {
  if (what || Object.keys(background).length) session.submit({ ...what, background });
  background = {};
  update({ afresh: true });
}

function begin(post) {
  const { questions } = session.page;
  draft = Object.assign(new Draft(post, questions), { basis: JSON.stringify(questions) });
}

function turnTo(post) {
  draft = null;
  if (post) begin(post);
  update({ afresh: true });
}

function neighbour(step) {
  const { posts } = session.page;
  const at = draft ? posts.indexOf(session.find(draft.post.key)) : posts.length;
  return posts[at + step];
}

function wayBack() {
  if (draft && !draft.isAtStart) return () => (draft.stepBack(), update({ afresh: true }));
  return !session.page.closed && neighbour(-1) ? () => turnTo(neighbour(-1)) : null;
}

function toggle(choice, control) {
  draft.toggle(choice);
  control.setAttribute("aria-checked", draft.chosen.has(choice));
  write($("#confirm span"), screens.confirmation(draft));
}

function skip() {
  const earlier = draft.post.answers?.[draft.question.name];
  const wouldLose = draft.chosen.size || (earlier && earlier !== SKIP);
  if (!wouldLose || confirm(say("confirmSkip"))) give(SKIP);
}

function give(answer) {
  if (draft.give(answer)) return update({ afresh: true });
  session.lost = session.superseded = 0;
  send(draft.answers);
  previous = session.find(draft.post.key);
  isPausing = needsBreak();
  turnTo(null);
}

function send(answers) {
  draft.time(true);
  const seconds = Math.min(Math.round(draft.seconds * 100) / 100, 86_400);
  const knew = Boolean(draft.post.answers);
  session.submit({ key: draft.post.key, answers, note: draft.note, seconds, knew });
}

function needsBreak() {
  const now = Date.now() / 60_000;
  const { since, last } = recall("stretch") ?? {};
  const stretch = { since: now - last < BREAK_MINUTES ? since : now, last: now };
  remember("stretch", stretch);
  const { pause_minutes } = session.page;
  return pause_minutes > 0 && now - stretch.since >= pause_minutes;
}

function resume() {
  remember("stretch", {});
  isPausing = false;
  update();
}

function note() {
  $("#note-text").value = draft.note;
  $("#note").showModal();
  update();
}

/** A note is sent at once and alone, since no answer may follow it. */
function keepNote() {
  const text = $("#note-text").value.trim();
  if (!draft || text === draft.note) return update();
  draft.note = text;
  send(null);
  update({ afresh: true });
}

$("#note").addEventListener("close", keepNote);

$("#open-guideline").addEventListener("click", () => {
  const { consent, background, background_given } = session.page;
  screens.fillGuideline($("#guideline article"), session.page);
  $("#open-review").hidden = !(consent || background.length || background_given.length);
  $("#guideline").showModal();
  update();
});
$("#open-review").addEventListener("click", () => {
  isReviewing = true;
  $("#guideline").close();
});
$("#guideline").addEventListener("close", () => update());
$("#language").addEventListener("click", () => (switchLanguage(), update()));
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector("button").addEventListener("click", () => dialog.close());
}
// A phone may close a hidden page without any further word.
const onHiding = () => ($("#note").open ? keepNote() : update());
document.addEventListener("visibilitychange", onHiding);
addEventListener("pagehide", onHiding);

// Keys press the buttons that name them.

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
  if (target.matches("select")) return;
  if (key === "Enter" && target.matches("button:not([role=checkbox]), a")) return;
  const words = [...document.querySelectorAll(".word")];
  const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
  const named = key.length === 1 ? key.toUpperCase() : key;
  const pressed =
    key === " " ? target.closest(".word") : $(`[aria-keyshortcuts="${CSS.escape(named)}"]`);
  if (step && words.length) words[Math.max(words.indexOf(target) + step, 0)]?.focus();
  else if (!pressed) return;
  // A key that is held down must not label post after post.
  else if (!event.repeat) pressed.click();
  event.preventDefault();
});

update();
session.sync();
