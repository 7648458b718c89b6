// Each screen, as a list of elements. What people wrote only ever becomes a text node.

import { SKIP } from "./draft.js";
import { language, say } from "./wording.js";

/** `element("p.muted", {lang: "ms"}, ...children)`. What is false or missing is left out. */
function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== false && value !== undefined) made.setAttribute(name, value);
  }
  made.append(...children.flat(2).filter(Boolean));
  return made;
}

const title = (text) => element("h1", { tabindex: -1, "data-focus": "" }, text);
const count = (text, pattern) => text.match(pattern)?.length ?? 0;

/** What someone wrote. A Jawi post runs from the right, also if it starts with @USER. */
function written(text, content = text, kind = "") {
  const isJawi = count(text, /\p{Script=Arabic}/gu) > count(text, /\p{Script=Latin}/gu);
  return element(`p.written${kind}`, { dir: isJawi ? "rtl" : "ltr", lang: "ms" }, content);
}

function button(kind, key, click, attributes, ...content) {
  const hint =
    key && element("kbd", { "aria-hidden": true }, { Backspace: "⌫", Enter: "↵" }[key] ?? key);
  return element(
    `button.${kind}`,
    { click, "aria-keyshortcuts": key, ...attributes },
    content,
    hint,
  );
}

/** It keeps its place when it has nothing to do, so that no other button moves under the finger. */
function stepButton(key, name, step) {
  return button("tool", key, step || undefined, { disabled: !step && "" }, say(name));
}

/** The server made this HTML from Markdown, and escaped any that the guideline itself held. */
export function fillGuideline(article, page) {
  article.innerHTML = page.guideline[language];
  return article;
}

function consentText({ consent }) {
  if (!consent) return null;
  return Object.assign(element("article.prose.consent"), { innerHTML: consent.html[language] });
}

/** A list for each question, which writes into `chosen`. */
function backgroundForm(page, questions, chosen) {
  const list = ({ name, options }) => {
    const change = ({ target: { value } }) => (value ? (chosen[name] = value) : delete chosen[name]);
    const blank = say(page.background_given.includes(name) ? "asBefore" : "notSaying");
    const choices = options.map(({ en, ms }) =>
      element("option", { value: en, selected: chosen[name] === en && "" }, { en, ms }[language]),
    );
    return element("select", { change }, element("option", { value: "" }, blank), choices);
  };
  return (
    questions.length > 0 &&
    element(
      "section.card.background",
      null,
      element("h2", null, say("background")),
      questions.map((question) => element("label", null, asked(question), list(question))),
      element("p.muted", null, say("backgroundText")),
    )
  );
}

export function review(page, chosen, { finish, withdraw }) {
  return [
    title(say("review")),
    consentText(page),
    backgroundForm(page, page.background, chosen),
    page.background_given.length > 0 && button("quiet", false, withdraw, null, say("withdraw")),
    element("div.foot", null, button("primary", false, finish, null, say("keepNote"))),
  ];
}

export function welcome(page, left, chosen, start) {
  const asksConsent = page.consent?.given === false;
  const unanswered = page.background.filter(({ name }) => !page.background_given.includes(name));
  return [
    title(say("hello", page.name)),
    element(
      "section.warning",
      null,
      element("h2", null, say("warning")),
      element("p", null, say("warningText")),
    ),
    element("p.muted", null, say("yourWork", page.round, left), " ", say("watched")),
    page.training && element("p.muted", null, say("skipsCount")),
    asksConsent && consentText(page),
    backgroundForm(page, unanswered, chosen),
    fillGuideline(element("article.prose"), page),
    element(
      "div.foot",
      null,
      button("primary", false, start, null, say(asksConsent ? "agree" : "start")),
    ),
  ];
}

export function message(symbol, heading, lines, { resume, back } = {}) {
  const mark = element("span.symbol", { "aria-hidden": true }, symbol);
  const text = lines.filter(Boolean).map((line) => element("p", null, line));
  return [
    element("section.message", null, symbol && mark, title(heading), text),
    resume && element("div.answers", null, button("primary", false, resume, null, say("resume"))),
    back && element("div.tools", null, stepButton("Backspace", "back", back)),
  ];
}

export function marking({ right, marked, mistakes }, page) {
  const pair = (kind, name, answer) =>
    element(
      `div.${kind}`,
      null,
      element("dt", null, say(name)),
      element("dd", { dir: "auto" }, answer),
    );
  const yours = (given) => (given === SKIP ? say("skipped") : given || say("unanswered"));
  return [
    title(say("marking", right, marked)),
    element("p.muted", null, say(mistakes.length ? "mistakes" : "noMistakes", mistakes.length)),
    mistakes.map(({ text, given, gold, explanation, question }) =>
      element(
        "section.card",
        null,
        written(text),
        page.questions.length > 1 &&
          element("p.muted", null, asked(page.questions.find(({ name }) => name === question))),
        element("dl", null, pair("wrong", "yours", yours(given)), pair("right", "gold", gold)),
        explanation && element("p.explanation", { dir: "auto" }, explanation),
      ),
    ),
  ];
}

/** `act` has what each button does: give, skip, toggle, note, and perhaps back and forward. */
export function post(draft, previous, act) {
  const { post, question } = draft;
  const given = draft.isAtStart ? post.answers : draft.answers;
  const reminder = given
    ? say("answered", summary(given))
    : previous?.answers && say("last", summary(previous.answers));
  const focus = { tabindex: -1, "data-focus": "" };
  const how = question.marks_text ? "tapWords" : question.several && "chooseAny";
  return [
    element(
      "div.reading",
      draft.isAtStart ? focus : null,
      element("h1.unseen", null, say("post")),
      post.context &&
        element(
          "section.context",
          null,
          element("h2", null, say("context")),
          written(post.context),
        ),
      element(
        post.text.length > 140 ? "article.post.long" : "article.post",
        null,
        question.marks_text ? tappable(draft, act) : written(post.text),
      ),
      draft.note && element("p.own-note", { dir: "auto" }, `${say("note")}: ${draft.note}`),
    ),
    post.votes && votes(post, question),
    element("p.reminder", null, reminder),
    element(
      "div.answers",
      { role: "group", "aria-labelledby": "question" },
      element(
        "h2",
        { id: "question", ...(!draft.isAtStart && focus) },
        asked(question),
        " ",
        how && element("small", null, say(how)),
      ),
      options(draft, act),
      how &&
        button(
          "primary",
          "Enter",
          () => act.give(draft.picked),
          { id: "confirm" },
          element("span", null, confirmation(draft)),
        ),
    ),
    element(
      "div.tools",
      null,
      stepButton("Backspace", "back", act.back),
      button("tool", "N", act.note, null, say("note")),
      button("tool.skip", "S", act.skip, null, say("skip")),
      stepButton("F", "forward", act.forward),
    ),
  ];
}

export function confirmation({ chosen, question }) {
  return chosen.size ? say("confirm", chosen.size) : say(question.marks_text ? "noWords" : "none");
}

function asked(question) {
  const fallback = question.name === "label" ? say("whichLabel") : question.name;
  return question[language] || question.ms || question.en || fallback;
}

/** The options that were chosen, without the spans. */
function summary(answers) {
  const given = Object.values(answers);
  const options = given.flat().filter((part) => typeof part === "string" && part !== SKIP);
  return given[0] === SKIP ? say("skipped") : options.join(", ") || "✓";
}

function options(draft, act) {
  const { options, several, wordings } = draft.question;
  const buttons = options.map((option, at) => {
    const [gloss, meaning] = wordings[language][option];
    const isChosen = String(draft.chosen.has(option));
    return button(
      "option",
      at < 9 && String(at + 1),
      (event) => (several ? act.toggle(option, event.currentTarget) : act.give([option])),
      several ? { role: "checkbox", "aria-checked": isChosen } : { "aria-current": isChosen },
      element(
        "span",
        null,
        element("strong", null, option),
        " ",
        gloss && element("span.gloss", null, `(${gloss})`),
        " ",
        meaning && element("small", null, meaning),
      ),
    );
  });
  const hasMeanings = options.some((option) => wordings[language][option][1]);
  const layout = options.length <= 3 ? "few" : hasMeanings ? "many" : "brief";
  return options.length && element(`div.options.${layout}`, null, buttons);
}

function tappable(draft, act) {
  const parts = draft.words.map(({ gap, word }, at) => {
    const state = { role: "checkbox", tabindex: 0, "aria-checked": String(draft.chosen.has(at)) };
    const click = (event) => act.toggle(at, event.currentTarget);
    return [gap, word && element("span.word", { ...state, click }, word)];
  });
  return written(draft.post.text, parts, ".tappable");
}

function votes(post, question) {
  const counts = post.votes[question.name].map(([answer, n]) =>
    element("li", null, element("bdi", null, answer), ` ×${n}`),
  );
  return element(
    "section.votes",
    null,
    element("h2", null, say(counts.length ? "votes" : "noVotes")),
    counts.length && element("ul", null, counts),
    post.notes.map((note) => element("blockquote", { dir: "auto" }, note)),
  );
}
