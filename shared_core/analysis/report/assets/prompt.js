// One turn's prompt: where its tokens went, and what became of each message.

const FIRST_ROWS = 12;
const LAST_ROWS = 48;
const PAGE = 100;

const seqsOf = ({ spans }) => spans.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, n) => first + n));
const numbersOf = ({ spans }) => spans.map(([first, last]) => (first === last ? `#${first}` : `#${first}–${last}`)).join(", ");

// A button that shows `items` a page at a time, since a prompt can have thousands.
function more(items, draw) {
  if (!items.length) return [];
  const button = element("button", "more", `Show more (${number(items.length)} hidden)`);
  button.onclick = () => button.replaceWith(...paged(items, draw));
  return [button];
}

const paged = (items, draw) => [...items.slice(0, PAGE).map(draw), ...more(items.slice(PAGE), draw)];

function messageParts(row) {
  const who = [row.role, numbersOf(row), row.tokens ? counted(row.tokens, "token") : ""].filter(Boolean);
  return [element("span", "who", who.join(" · ")), element("div", "text", textOf(row.pieces))];
}

function originals(conversation, row, label) {
  const details = element("details", "", element("summary", "", label));
  const draw = (seq) => element("div", "original", ...messageParts(storedRow(conversation, seq)));
  details.addEventListener("toggle", () => details.append(...paged(seqsOf(row), draw)), { once: true });
  return details;
}

function rowElement(conversation, row) {
  const body = element("div", "", ...(row.role ? messageParts(row) : []));
  if (!row.role) {
    body.append(originals(conversation, row, `${counted(seqsOf(row).length, "message")} not sent: ${numbersOf(row)}`));
  } else if (row.spans.length && ["shortened", "recalled"].includes(row.fate)) {
    body.append(originals(conversation, row, "As stored in the log"));
  }
  const why = element("div", "", tag(row.fate, fateColour(row.fate)), element("span", "reason", row.reason));
  return coloured(element("div", row.role ? "row sent" : "row absent", why, body), fateColour(row.fate));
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

function showPrompt(conversation, run, turn) {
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
  byId("compacted").textContent = event ? `◆ Compacted at this turn, from ${number(event[0])} to ${counted(event[1], "token")}.` : "";

  const draw = (row) => rowElement(conversation, row);
  const tail = Math.max(FIRST_ROWS, rows.length - LAST_ROWS);
  byId("prompt").replaceChildren(
    ...rows.slice(0, FIRST_ROWS).map(draw), ...more(rows.slice(FIRST_ROWS, tail), draw), ...rows.slice(tail).map(draw),
  );
}
