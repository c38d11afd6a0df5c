// Keeps what a user types into a form until the server has accepted it, so that the text survives
// other pages, a switch of language and an ended sign-in.
//
// Drafts are stored in this tab only, for one user, and signing out deletes them. A draft only
// fills in visible fields. It never holds a password, and is never sent by itself.
"use strict";

const DRAFTS = "fairplay drafts";
const LAST_SENT = "fairplay form sent";
const user = document.body.dataset.user;

const isChoice = (field) => field.type === "checkbox" || field.type === "radio";
const propertyOf = (field) => (isChoice(field) ? "checked" : "value");
const keyOf = (field) => [field.name, isChoice(field) && field.value].join(" ");
const addressOf = (form) => form.getAttribute("action");
const fieldsOf = (form) => [
  ...form.querySelectorAll("input:not([type=hidden], [type=password]), select, textarea"),
];
// The text that the server put into the form, such as the accounts of a new label.
const prefillOf = (form) => [...form.querySelectorAll("textarea")].map((area) => area.defaultValue).join("");

function readDrafts() {
  const stored = JSON.parse(sessionStorage.getItem(DRAFTS));
  return stored?.user === user ? stored.drafts : {};
}

function setDraft(address, draft) {
  sessionStorage.setItem(DRAFTS, JSON.stringify({ user, drafts: { ...readDrafts(), [address]: draft } }));
}

function save(form) {
  const values = Object.fromEntries(fieldsOf(form).map((field) => [keyOf(field), field[propertyOf(field)]]));
  setDraft(addressOf(form), { prefill: prefillOf(form), values });
}

function restore(form) {
  const draft = readDrafts()[addressOf(form)];
  // A form that the server has filled in for other accounts must not receive this draft.
  if (!draft || !["", draft.prefill].includes(prefillOf(form))) return;
  for (const field of fieldsOf(form)) {
    const typed = draft.values[keyOf(field)];
    if (typed === undefined || typed === field[propertyOf(field)]) continue;
    field[propertyOf(field)] = typed;
    field.closest("details")?.setAttribute("open", "");
  }
}

// The server redirects after it has accepted a form. A preview or a refusal is not a redirect.
const sent = sessionStorage.getItem(LAST_SENT);
const wasRedirected = performance.getEntriesByType("navigation")[0]?.redirectCount > 0;
sessionStorage.removeItem(LAST_SENT);

if (user) {
  setDraft(sent, wasRedirected ? undefined : readDrafts()[sent]);
  for (const form of document.querySelectorAll("main form[method=post]:has(textarea)")) {
    restore(form);
    // A preview's form may belong to another case than the one typed into, after a merge.
    if (form.id === "draft" && prefillOf(form)) save(form);
    form.addEventListener("input", () => save(form));
    form.addEventListener("submit", () => sessionStorage.setItem(LAST_SENT, addressOf(form)));
  }
  document.getElementById("sign-out").addEventListener("submit", () => sessionStorage.removeItem(DRAFTS));
}
