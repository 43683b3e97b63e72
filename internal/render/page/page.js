// Adds what the page cannot do with markup alone: links into folded parts and to lines, copying, and the filter.

/**
 * Gives each line of a file a link. That waits until the file is opened, since a page may have a hundred thousand lines.
 * @param {Element} file
 */
function linkLines(file) {
  if (file.querySelector("li > a")) return;
  file.querySelectorAll("li").forEach((line, i) => {
    const link = document.createElement("a");
    line.id = `${file.id}L${String(i + 1)}`;
    Object.assign(link, { href: `#${line.id}`, tabIndex: -1, ariaLabel: `Line ${String(i + 1)}` });
    line.prepend(link);
  });
}

/** Opens all that folds the part which the address names, and moves the focus there. */
function showLinked() {
  const id = location.hash.slice(1);
  const file = document.getElementById(/^(.+)L\d+$/.exec(id)?.[1] ?? "");
  if (file) linkLines(file);
  const target = document.getElementById(id) ?? file;
  if (!target) return;
  if (target.closest("[hidden]")) clearFilter();
  for (let part = target.closest("details"); part; part = part.parentElement?.closest("details") ?? null) part.open = true;
  document.querySelector(".linked")?.classList.remove("linked");
  target.classList.add("linked");
  target.scrollIntoView({ block: target instanceof HTMLLIElement ? "center" : "start" });
  const focused = target.querySelector("summary, a");
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

/** @param {HTMLButtonElement} button */
async function copy(button) {
  const text = button.nextElementSibling;
  if (!text) return;
  try {
    await navigator.clipboard.writeText(`${text.textContent}\n`);
    button.textContent = "Copied";
  } catch {
    // A page that is not served securely has no clipboard.
    getSelection()?.selectAllChildren(text);
    button.textContent = "Selected";
  }
  button.addEventListener("blur", () => (button.textContent = "Copy"), { once: true });
}

/**
 * Has the arrow keys walk along a file's lines, which Tab passes over.
 * @param {KeyboardEvent} event
 */
function walkLines(event) {
  if (!(event.target instanceof Element) || !event.target.closest(".file .code") || !["ArrowDown", "ArrowUp"].includes(event.key)) return;
  const line = event.target.closest("li");
  const next = line ? (event.key === "ArrowDown" ? line.nextElementSibling : line.previousElementSibling) : event.target.firstElementChild;
  next?.querySelector("a")?.focus();
  event.preventDefault();
}

const wanted = document.querySelector("input");
const chosen = document.querySelector("select");

function filter() {
  if (!wanted || !chosen) return; // A page on one package has no filter.
  const words = wanted.value.toLowerCase().split(/\s+/);
  const sections = [...document.querySelectorAll("details")].filter((part) => part.dataset.status);
  const rows = [...document.querySelectorAll("tr")].filter((row) => row.closest(".matrix")).slice(1);
  sections.forEach((section, i) => {
    const text = [...section.querySelectorAll("h2, .finding > h4, .finding > p")].map((part) => part.textContent.toLowerCase()).join(" ");
    section.hidden = !words.every((word) => text.includes(word)) || !["", section.dataset.status].includes(chosen.value);
    rows[i].hidden = section.hidden;
  });
  const count = document.querySelector("output");
  if (count) count.value = `${String(sections.filter(({ hidden }) => !hidden).length)} of ${String(sections.length)} packages`;
}

function clearFilter() {
  if (wanted && chosen) [wanted.value, chosen.value] = ["", ""];
  filter();
}

addEventListener("hashchange", showLinked);
addEventListener("keydown", walkLines);
addEventListener("input", filter);
addEventListener("toggle", ({ target }) => target instanceof Element && target.matches(".file") && linkLines(target), true);
addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement) void copy(target);
  // A link to the address that the page has already changes nothing by itself.
  if (target instanceof HTMLAnchorElement && target.hash === location.hash) showLinked();
});
filter();
showLinked();
