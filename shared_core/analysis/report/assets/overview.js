// The headline, and a card for each policy. They state a loss as plainly as a saving.

const FIRST_MESSAGE = { whole: "whole", part: "in part", none: "gone" };

function compared(value, baseline, less, more) {
  const percent = Math.trunc((100 * (baseline - value)) / baseline);
  return percent === 0 ? null : `${Math.abs(percent)}% ${percent > 0 ? less : more}`;
}

function headline(run, everything) {
  if (run === everything) {
    const over = run.totals.over_budget;
    return `Keeping everything sends ${counted(run.totals.total_tokens, "token")}, ` +
      (over ? `and breaks the budget in ${counted(over, "turn")}.` : "and stays within the budget.");
  }
  const change = compared(run.totals.total_tokens, everything.totals.total_tokens, "fewer", "more");
  const first = {
    whole: "and still has the first message at the end",
    part: "and still has part of the first message at the end",
    none: "but its last prompt lacks the first message",
  }[run.firstMessage];
  return `The ${run.policy} policy sends ${change ?? "about as many"} tokens, ${first}.`;
}

function lede(conversation, run, everything) {
  const turns = conversation.positions.length;
  const fits = ({ totals }) => number(turns - totals.over_budget);
  const fitting = `${fits(run)} of ${counted(turns, "prompt")} fit the budget of ${counted(figures.budget, "token")}`;
  if (run === everything) return `${fitting}.`;
  const cached = compared(run.totals.billed_tokens, everything.totals.billed_tokens, "less", "more");
  return `${fitting}, against ${fits(everything)} when everything is kept. ` +
    `If both use prompt caching, it costs ${cached ?? "about the same"}. ` +
    "What leaves the prompt stays in the log.";
}

function card(run, everything) {
  const { totals } = run;
  const change = compared(totals.total_tokens, everything.totals.total_tokens, "fewer", "more") ?? "about the same";
  const cached = compared(totals.billed_tokens, everything.totals.billed_tokens, "less", "more") ?? "about the same";
  const billed = `With caching: ${number(totals.billed_tokens)}`;
  const facts = run === everything
    ? [`${counted(totals.over_budget, "prompt")} over budget`, billed]
    : [`${change} · ${counted(totals.compactions, "compaction")}`, `${billed} · ${cached}`];
  facts.push(`First message at the end: ${FIRST_MESSAGE[run.firstMessage]}`);
  const figure = element("span", "figure", number(totals.total_tokens), element("small", "", " tokens"));
  const lines = facts.map((fact) => element("span", "quiet", fact));
  return coloured(element("button", "card", tag(run.policy, policyColour(run)), figure, ...lines), policyColour(run));
}

function showOverview(conversation, run) {
  const [everything] = conversation.runs;
  byId("headline").textContent = headline(run, everything);
  byId("lede").textContent = lede(conversation, run, everything);
  conversation.runs.forEach((each, n) => byId("cards").children[n].setAttribute("aria-pressed", each === run));
}
