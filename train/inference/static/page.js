const form = document.querySelector("form");
const verdict = document.querySelector("h2");
const table = document.querySelector("table");

async function ask({ text, token }) {
  const response = await fetch("predict", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(token && { Authorization: `Bearer ${token.value}` }),
    },
    body: JSON.stringify({ texts: [text.value] }),
  });
  return response.json();
}

function show({ label, probabilities = {} }) {
  verdict.textContent = label;
  table.replaceChildren();
  for (const [name, value] of Object.entries(probabilities)) {
    const row = table.insertRow();
    row.insertCell().textContent = name;
    row.insertCell().append(Object.assign(document.createElement("meter"), { value }));
    row.insertCell().textContent = value.toFixed(3);
  }
}

form.elements.text.addEventListener("input", () => show({ label: "" }));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const asked = form.elements.text.value;
  show({ label: "…" });
  const answer = await ask(form.elements).catch(() => ({ error: "The service did not answer." }));
  if (form.elements.text.value !== asked) return;
  show(answer.error ? { label: answer.error } : answer.predictions[0]);
});
