"use strict";
// Unpacks the figures. Users' text reaches the page only through `element`, as text nodes.

const figures = JSON.parse(document.getElementById("figures").textContent);
const KEEP_ALL = "keep-all";
const POLICY_COLOURS = {
  [KEEP_ALL]: "#7b8492", buffer: "#e69f00", summary: "#009e73", hybrid: "#0072b2", tiered: "#cc79a7", task: "#d55e00",
};

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en-US");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const policyColour = (run) => POLICY_COLOURS[run.policy] ?? "#332288";
const fateColour = (fate) => figures.colours[fate] ?? figures.colours.other;
const textOf = (pieces) => pieces.map((piece) => figures.strings[piece]).join("\n");

function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children);
  return made;
}

function coloured(made, colour) {
  made.style.setProperty("--colour", colour);
  return made;
}

// The focus would fall back to the top of the page with the element that had it.
function replaceKeepingFocus(parent, children) {
  if (parent.contains(document.activeElement)) parent.focus({ preventScroll: true });
  parent.replaceChildren(...children);
}

const tag = (text, colour) => coloured(element("span", "tag", text), colour);

// [1, 2, 3, 7] gives [[1, 3], [7, 7]].
function spansOf(numbers) {
  const spans = [];
  for (const next of numbers) {
    if (spans.at(-1)?.[1] === next - 1) spans.at(-1)[1] = next;
    else spans.push([next, next]);
  }
  return spans;
}

const spanText = ([first, last]) => (first === last ? `${first}` : `${first}–${last}`);
const turnsOf = (run) => [...run.tokens.keys()];

// A row without a role stands for stored messages that are not sent.
const ROWS = figures.rows.map(([fate, reason, role, names, tokens, spans, pieces]) => {
  const { strings } = figures;
  return { fate: strings[fate], reason: strings[reason], role: strings[role], names: strings[names], tokens, spans, pieces };
});

function storedRows(conversation) {
  conversation.rows ??= conversation.messages.map(([role, names, tokens, pieces], n) => ({
    fate: "kept", reason: "keep-all sends everything", role, names: figures.strings[names], tokens, spans: [[n + 1, n + 1]], pieces,
  }));
  return conversation.rows;
}

function rowsAt(conversation, run, turn) {
  if (run.policy === KEEP_ALL) return storedRows(conversation).slice(0, conversation.positions[turn]);
  run.unpacked ??= [];
  while (run.unpacked.length <= turn) {
    const before = run.unpacked.at(-1);
    const copied = (change) => (Array.isArray(change) ? before.slice(change[0], change[0] + change[1]) : ROWS[change]);
    run.unpacked.push(run.prompts[run.unpacked.length].flatMap(copied));
  }
  return run.unpacked[turn];
}
