// A post's page: keeps the claim, and says when the post changes.

// After this long with no key, click or scroll, the person has left, and the claim may lapse.
const AWAY_MS = 3600_000;

const ruling = document.querySelector("#decide");
const notice = document.querySelector("#status");
let lastActive = Date.now();
let lastNotice = "";

async function watch() {
  if (ruling?.hasAttribute("data-claimed") && Date.now() - lastActive < AWAY_MS) {
    const { csrf, post_id } = ruling.elements;
    const body = new URLSearchParams({ csrf: csrf.value, post_id: post_id.value });
    await fetch("/claim/renew", { method: "POST", body }).catch(() => null);
  }
  const text = await fetchPart(notice.dataset.status);
  if (text !== null && text !== lastNotice) notice.innerHTML = lastNotice = text;
  setTimeout(watch, REFRESH_MS);
}

for (const type of ["keydown", "pointermove", "scroll"]) {
  document.addEventListener(type, () => (lastActive = Date.now()));
}
setTimeout(watch, REFRESH_MS);
