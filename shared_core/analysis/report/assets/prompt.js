// One turn's prompt: where its tokens went, and what became of each message.

const FIRST_ROWS = 12;
const LAST_ROWS = 48;
const PAGE = 100;

const seqsOf = ({ spans }) => spans.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, n) => first + n));
const numbersOf = ({ spans }) => spans.map((span) => `#${spanText(span)}`).join(", ");

// A button that shows `items` a page at a time, since a prompt can have thousands.
function more(items, draw) {
  if (!items.length) return [];
  const button = element("button", "more", `Show more (${number(items.length)} hidden)`);
  button.onclick = () => {
    const page = paged(items, draw);
    button.replaceWith(...page);
    page[0].tabIndex = -1;
    page[0].focus({ preventScroll: true });
  };
  return [button];
}

const paged = (items, draw) => [...items.slice(0, PAGE).map(draw), ...more(items.slice(PAGE), draw)];

// Draws the items that are `wanted`, and folds each stretch of the others behind a button.
function folded(items, wanted, draw) {
  const drawn = [];
  const hidden = [];
  items.forEach((item, n) => {
    if (wanted(item, n)) drawn.push(...more(hidden.splice(0), draw), draw(item));
    else hidden.push(item);
  });
  return [...drawn, ...more(hidden, draw)];
}

function messageParts(row, search) {
  const names = row.names ? [" · ", element("bdi", "names", ...search.marked(row.names))] : [];
  const facts = [numbersOf(row), row.tokens && counted(row.tokens, "token")].filter(Boolean).map((fact) => ` · ${fact}`);
  return [element("span", "who", row.role, ...names, ...facts), element("div", "text", ...search.marked(textOf(row.pieces)))];
}

function originals({ conversation, search }, row, label) {
  const stored = seqsOf(row).map((seq) => storedRows(conversation)[seq - 1]);
  const found = stored.filter(search.finds).length;
  const details = element("details", "", element("summary", "", label, found ? ` · the phrase is in ${counted(found, "message")} here` : ""));
  const draw = (each) => element("div", "original", ...messageParts(each, search));
  const wanted = (each, n) => (found ? search.finds(each) : n < PAGE);
  details.addEventListener("toggle", () => details.append(...folded(stored, wanted, draw)), { once: true });
  return details;
}

function rowElement(view, row) {
  const body = element("div", "", ...(row.role ? messageParts(row, view.search) : []));
  if (!row.role) {
    body.append(originals(view, row, `${counted(seqsOf(row).length, "message")} not sent: ${numbersOf(row)}`));
  } else if (row.spans.length && ["shortened", "recalled"].includes(row.fate)) {
    body.append(originals(view, row, "As stored in the log"));
  }
  const why = element("div", "", tag(row.fate, fateColour(row.fate)), element("span", "reason", row.reason));
  const made = coloured(element("div", row.role ? "row sent" : "row absent", why, body), fateColour(row.fate));
  made.classList.toggle("newly-shortened", view.newlyShortened.includes(row));
  return made;
}

// `parts` are [fate, size] pairs, in the bar's order.
function showBar(id, parts) {
  const sums = new Map();
  const pieces = [];
  for (const [fate, size] of parts.filter(([, size]) => size > 0)) {
    sums.set(fate, (sums.get(fate) ?? 0) + size);
    if (pieces.at(-1)?.fate === fate) pieces.at(-1).size += size;
    else pieces.push({ fate, size });
  }
  byId(id).replaceChildren(...pieces.map(({ fate, size }) => {
    const piece = coloured(element("span", ""), fateColour(fate));
    piece.style.flexGrow = size;
    return piece;
  }));
  byId(`${id}-key`).replaceChildren(...[...sums].map(([fate, sum]) => tag(`${fate} ${number(sum)}`, fateColour(fate))));
}

// A compaction measures the stored window. The note goes on from there to the size of the prompt,
// which may be cut, or hold more: a recalled block, or the earlier turns of a task.
function compactionNote([before, after], rows, tokens) {
  const recalled = rows.reduce((sum, row) => sum + (row.fate === "recalled" ? row.tokens : 0), 0);
  const rest = tokens - after - recalled;
  const steps = [
    rest < 0 && `${number(-rest)} more were cut to fit`,
    recalled && `${number(recalled)} were recalled`,
    rest > 0 && `the policy added ${number(rest)}`,
  ].filter(Boolean);
  const then = steps.length ? ` Then ${steps.join(" and ")}, so the prompt has ${number(tokens)}.` : "";
  return `◆ A compaction took the window from ${number(before)} to ${counted(after, "token")}.${then}`;
}

function showPrompt({ conversation, run, turn, search }) {
  const rows = rowsAt(conversation, run, turn);
  const tokens = run.tokens[turn];
  const free = figures.budget - tokens;
  const framing = tokens - rows.reduce((sum, row) => sum + row.tokens, 0);
  byId("spent").textContent = `${number(tokens)} of ${counted(figures.budget, "token")}${free < 0 ? ": over budget" : ""}`;
  showBar("budget", [...rows.map((row) => [row.fate, row.tokens]), ["request", framing], ["free", free]]);

  const fates = Array(conversation.positions[turn]).fill("left out");
  for (const row of rows) for (const seq of seqsOf(row)) fates[seq - 1] = row.fate;
  byId("so-far").textContent = `The ${counted(fates.length, "message")} so far, oldest first`;
  showBar("history", fates.map((fate) => [fate, 1]));

  const event = run.compactions[turn];
  byId("compacted").hidden = !event;
  byId("compacted").textContent = event ? compactionNote(event, rows, tokens) : "";

  const view = { conversation, search, newlyShortened: newlyShortened(conversation, run, turn) };
  const picked = new Set([...view.newlyShortened, ...rows.filter(search.finds).slice(0, PAGE)]);
  const wanted = (row, n) => n < FIRST_ROWS || n >= rows.length - LAST_ROWS || picked.has(row);
  replaceKeepingFocus(byId("prompt"), folded(rows, wanted, (row) => rowElement(view, row)));
}
