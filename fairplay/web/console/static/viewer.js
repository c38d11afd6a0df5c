// Steps the replay without reloading the page. Every step is a plain link, which also works without JavaScript.
"use strict";

const MOST_WAITING = 8; // A key held down must not run on long after it is let go.
let steps = Promise.resolve();
let waiting = 0;

async function show(address) {
  const answer = await fetch(address).catch(() => null);
  const page = answer?.ok && new DOMParser().parseFromString(await answer.text(), "text/html");
  const viewer = page ? page.getElementById("viewer") : null;
  if (!viewer) {
    location.assign(address); // The user is signed out, or the request failed. The browser shows which.
    return;
  }
  const focused = document.activeElement?.closest("#viewer [id]")?.id;
  document.getElementById("viewer").replaceWith(viewer);
  document.getElementById("language").replaceWith(page.getElementById("language"));
  document.getElementById("spoken").textContent = viewer.querySelector("#said").textContent;
  document.title = page.title;
  history.replaceState(null, "", address);
  if (focused) (document.getElementById(focused) ?? viewer).focus({ preventScroll: true });
}

// A queued step looks up its link only when it runs, so that quick presses each take one step.
function follow(findLink) {
  if (waiting >= MOST_WAITING) return;
  waiting += 1;
  steps = steps
    .then(() => findLink()?.href)
    .then((address) => address && show(address))
    .finally(() => (waiting -= 1));
}

const isModified = (event) => event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-step]");
  if (!link || isModified(event)) return;
  event.preventDefault();
  follow(() => document.getElementById(link.id));
});

// Keys are matched by position and not by letter, so that they also work in Korean input mode.
document.addEventListener("keydown", (event) => {
  const box = event.target.closest(".scroll");
  const scrolls = box && box.scrollWidth > box.clientWidth && event.code.startsWith("Arrow");
  if (isModified(event) || scrolls) return;
  const findLink = () => document.querySelector(`a[data-code="${CSS.escape(event.code)}"]`);
  if (!waiting && !findLink()) return;
  if (event.code === "ArrowLeft" || event.code === "ArrowRight") event.preventDefault();
  follow(findLink);
});
