"use strict";

const cases = [...document.querySelectorAll(".case")];
const search = document.getElementById("search");
const searchedText = new Map();

function pressed(attribute) {
  const buttons = document.querySelectorAll(`[${attribute}][aria-pressed="true"]`);
  return [...buttons].map((button) => button.getAttribute(attribute));
}

function textOf(element) {
  if (!searchedText.has(element)) searchedText.set(element, element.textContent.toLowerCase());
  return searchedText.get(element);
}

function filterCases() {
  const verdicts = pressed("data-filter");
  const changes = pressed("data-change");
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = 0;
  for (const element of cases) {
    const matches =
      (verdicts.length === 0 || verdicts.includes(element.dataset.verdict)) &&
      changes.every((id) => element.dataset.changes.split(" ").includes(id)) &&
      words.every((word) => textOf(element).includes(word));
    element.hidden = !matches;
    if (matches) shown += 1;
  }
  document.getElementById("shown").textContent = shown === cases.length ? "" : `${shown} of ${cases.length}`;
}

async function copyCommand(button) {
  const code = button.previousElementSibling;
  // The clipboard is closed to a page served over plain HTTP, so the command is selected as well.
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function switchTheme() {
  const root = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
}

function toggleSteps(button) {
  const steps = button.closest("tbody").nextElementSibling;
  steps.hidden = !steps.hidden;
  button.setAttribute("aria-expanded", String(!steps.hidden));
}

function moveFocus(offset) {
  const shown = cases.filter((element) => !element.hidden);
  const current = shown.indexOf(document.activeElement.closest(".case"));
  shown[Math.max(current + offset, 0)]?.querySelector("summary").focus();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (button.id === "theme") switchTheme();
  if (button.hasAttribute("data-copy")) copyCommand(button);
  if (button.hasAttribute("data-unfold")) toggleSteps(button);
  if (button.hasAttribute("aria-pressed")) {
    button.setAttribute("aria-pressed", String(button.getAttribute("aria-pressed") === "false"));
    filterCases();
  }
});

document.addEventListener("keydown", (event) => {
  if (!search || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === search) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    moveFocus(0);
  } else if (event.key === "/") {
    event.preventDefault();
    search.focus();
  } else if (event.key === "j" || event.key === "k") {
    moveFocus(event.key === "j" ? 1 : -1);
  }
});

search?.addEventListener("input", filterCases);
