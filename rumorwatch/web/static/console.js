// Local times, one key for each action, and the live feed. Every page works without it.

const REFRESH_MS = 2000;

function showLocalTimes(root) {
  const locale = document.documentElement.lang === "en" ? "en-GB" : "zh-CN";
  for (const element of root.querySelectorAll("time")) {
    const moment = new Date(element.dateTime);
    const isToday = moment.toDateString() === new Date().toDateString();
    const style = isToday ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" };
    element.textContent = moment.toLocaleString(locale, style);
  }
}

/** A part of the page as it is now, or null. The server has escaped all of the users' text. */
async function fetchPart(address) {
  const answer = await fetch(address).catch(() => null);
  document.querySelector("#offline").hidden = Boolean(answer?.ok);
  return answer?.ok ? answer.text() : null;
}

function keepLive(feed) {
  // Rows must not move under a pointer that is about to click one.
  const isHeld = () => Boolean(feed.querySelector("tbody:hover, a:focus"));
  const showHold = () => (document.querySelector("#held").hidden = !isHeld());
  for (const type of ["mouseover", "mouseleave", "focusin", "focusout"]) {
    feed.addEventListener(type, showHold);
  }
  async function refresh() {
    if (!document.hidden && !document.querySelector("#pause").checked && !isHeld()) {
      const rows = await fetchPart(feed.dataset.live);
      if (rows !== null && !isHeld()) feed.innerHTML = rows;
      showLocalTimes(feed);
    }
    showHold();
    setTimeout(refresh, REFRESH_MS);
  }
  setTimeout(refresh, REFRESH_MS);
}

/** An input method reports "Process" or a character of its own, but still says which key it was. */
function letterOf(event) {
  const isPlain = /^[ -~]$/.test(event.key);
  return (isPlain ? event.key : event.code.replace(/^Key/, "")).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
    if (event.key === "Escape" && !event.isComposing) event.target.blur();
  } else if (!(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) {
    const controls = [...document.querySelectorAll("[data-key]")];
    controls.find((control) => control.dataset.key === letterOf(event))?.click();
  }
});

let isLeaving = false;

document.addEventListener("submit", (event) => {
  const form = event.target;
  const { zone, since, until } = form.elements;
  // The offset on the day that was typed, which summer time may make another than today's.
  if (zone) zone.value = -new Date(since?.value || until?.value || Date.now()).getTimezoneOffset();
  if (form.method !== "post") return;
  // A second press while the first is on its way must not decide, or undo, twice.
  const question = form.dataset.confirm;
  if (isLeaving || (question && !confirm(question))) event.preventDefault();
  else isLeaving = true;
});

window.addEventListener("pageshow", () => (isLeaving = false));

// A refusal is shown at the form's address. Reloading must not send the form again.
const refusal = document.querySelector("[data-address]");
if (refusal) history.replaceState(null, "", refusal.dataset.address);

// The report's days are the reader's own.
const report = document.querySelector("nav [href='/report']");
if (report) report.search = `zone=${-new Date().getTimezoneOffset()}`;

showLocalTimes(document);
document.querySelectorAll("[data-live]").forEach(keepLive);
