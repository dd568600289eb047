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

const tag = (text, colour) => coloured(element("span", "tag", text), colour);

function storedRow(conversation, seq) {
  const [role, tokens, pieces] = conversation.messages[seq - 1];
  return { fate: "kept", reason: "keep-all sends everything", role, tokens, spans: [[seq, seq]], pieces };
}

// A row without a role stands for stored messages that are not sent.
function rowsAt(conversation, run, turn) {
  if (run.policy === KEEP_ALL) {
    return Array.from({ length: conversation.positions[turn] }, (_, n) => storedRow(conversation, n + 1));
  }
  run.unpacked ??= [];
  while (run.unpacked.length <= turn) {
    const before = run.unpacked.at(-1);
    const copied = (change) => (Array.isArray(change) ? before.slice(change[0], change[0] + change[1]) : change);
    run.unpacked.push(run.prompts[run.unpacked.length].flatMap(copied));
  }
  return run.unpacked[turn].map((id) => {
    const [fate, reason, role, tokens, spans, pieces] = figures.rows[id];
    const { strings } = figures;
    return { fate: strings[fate], reason: strings[reason], role: strings[role], tokens, spans, pieces };
  });
}
