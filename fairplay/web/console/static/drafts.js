// Keeps typed text when the language is switched. The text is stored in this tab only, and is read once.
"use strict";

const STORED = "fairplay drafts";
const isChoice = (field) => field.type === "checkbox" || field.type === "radio";
const keyOf = (field) => [field.form.getAttribute("action"), field.name, isChoice(field) && field.value].join(" ");
const typedFields = () =>
  [...document.querySelectorAll("main form[method=post] :is(input, select, textarea)")].filter(
    (field) => field.type !== "hidden" && field.type !== "password",
  );

document.addEventListener("click", (event) => {
  if (!event.target.closest("#language")) return;
  const drafts = typedFields().map((field) => [keyOf(field), isChoice(field) ? field.checked : field.value]);
  sessionStorage.setItem(STORED, JSON.stringify(drafts));
});

const drafts = new Map(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));
sessionStorage.removeItem(STORED);
for (const field of typedFields()) {
  const property = isChoice(field) ? "checked" : "value";
  const typed = drafts.get(keyOf(field));
  if (typed === undefined || typed === field[property]) continue;
  field[property] = typed;
  field.closest("details")?.setAttribute("open", "");
}
