// The forms work without this. It adds the live command, the preview, and progress.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const post = (route, body) => fetch(route, { method: "POST", body });

// The link's secret has been exchanged for a cookie, and need not stay in the address bar.
if (new URLSearchParams(location.search).has("secret")) history.replaceState(null, "", "./");

/** Calls `work` once typing has paused, and hands `show` only the latest answer. */
function whenTyped(work, show) {
  let timer, turn = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const mine = ++turn, answer = await work();
      if (mine === turn) show(answer);
    }, 150);
  };
}

for (const form of all("form.action")) {
  const code = form.querySelector(".go code");
  const command = async () => {
    const typed = [...new FormData(form)].map(([name, value]) => [name, value.name ?? value]);
    return (await post("command", new URLSearchParams(typed))).text();
  };
  if (code) form.addEventListener("input", whenTyped(command, (line) => (code.textContent = line)));
}

for (const input of all(".drop input")) {
  const zone = input.closest(".drop"), limit = Number(document.documentElement.dataset.maxBytes);
  input.addEventListener("dragenter", () => zone.classList.add("over"));
  for (const end of ["dragleave", "drop"]) input.addEventListener(end, () => zone.classList.remove("over"));
  input.addEventListener("input", () => {
    const files = [...input.files], size = files.reduce((sum, file) => sum + file.size, 0);
    zone.querySelector(".chosen").textContent = files.map((file) => file.name).join(", ");
    input.form.querySelector(".kept")?.remove();
    input.setCustomValidity(size > limit ? `That is over ${limit / 1e6} MB: use the command below.` : "");
  });
}
// A file that misses the zone would replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (event.dataTransfer.types.includes("Files") && !event.target.matches(".drop input")) event.preventDefault();
  });
}

for (const button of all(".command .copy")) {
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

function showLocalTimes() {
  for (const time of all("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}
showLocalTimes();

/** Fetches one part of this screen anew, and says whether the server still has it. */
async function renew(selector) {
  const response = await fetch(location.href, { redirect: "manual" }).catch(() => null);
  const part = response?.ok && new DOMParser().parseFromString(await response.text(), "text/html").querySelector(selector);
  if (part) one(selector).replaceWith(part);
  showLocalTimes();
  return Boolean(part);
}
if (one("#figures[data-live]")) setInterval(() => document.hidden || renew("#figures"), 15000);

if (one(".outcome:not(.failed)")) sessionStorage.removeItem("ticked");
const hits = one(".hits");
if (hits) {
  // Ticks outlast a turn of the page, but not another search, nor the action that they were for.
  const boxes = all("[name=ids]", hits), every = one("[name=every]"), { search } = hits.dataset;
  const saved = JSON.parse(sessionStorage.getItem("ticked"));
  const ticked = new Set(saved?.search === search ? saved.ids : []);
  const count = (event) => {
    for (const box of boxes) {
      if (event?.target.id === "all" || event?.target === every) box.checked = event.target.checked;
      if (!event) box.checked = ticked.has(box.value);
      ticked[box.checked ? "add" : "delete"](box.value);
    }
    if (event?.target === every && !every.checked) ticked.clear();
    if (every && boxes.some((box) => !box.checked)) every.checked = false;
    sessionStorage.setItem("ticked", JSON.stringify({ search, ids: [...ticked] }));
    const selected = every?.checked ? Number(every.value) : ticked.size;
    one("#selected").textContent = selected ? `${selected.toLocaleString("en")} selected` : "";
    for (const button of all("button", hits)) button.disabled = !selected;
  };
  hits.addEventListener("formdata", ({ formData }) => {
    formData.delete("ids");
    if (!every?.checked) for (const id of ticked) formData.append("ids", id);
  });
  hits.addEventListener("change", count);
  addEventListener("pageshow", () => count());
  count();
}

addEventListener("keydown", (event) => {
  const search = one("[type=search]");
  if (event.key === "/" && search && !event.target.matches("textarea, select, input:not([type=checkbox])")) {
    event.preventDefault();
    search.select();
  }
});

const editor = one(".document textarea");
if (editor) {
  const render = async () => (await post("preview", new URLSearchParams({ text: editor.value }))).json();
  // The server has escaped whatever HTML the guideline holds.
  const refresh = whenTyped(render, (html) => (one("#preview").innerHTML = html[one("[name=language]:checked").value]));
  for (const control of [editor, ...all("[name=language]")]) control.addEventListener("input", refresh);
  const failed = "failed" in editor.form.dataset;
  if (failed) refresh();
  let saving = false;
  editor.form.addEventListener("submit", () => (saving = true));
  addEventListener("beforeunload", (event) => {
    if (!saving && (failed || editor.value !== editor.defaultValue)) event.preventDefault();
  });
}

// A message is shown once: in its form if that is on the screen, and else at the top.
const error = one("form .error");
if (error) for (const message of all(".outcome.failed > p:first-child")) message.remove();
if (error && !one(".outcome .flag, .outcome .button")) one(".outcome")?.remove();
(error ?? one(".outcome"))?.focus({ preventScroll: !error });

// The server answers as soon as the job ends, or else after a second.
if (one("#running")) {
  while (await renew("#running"));
  location.reload();
}
