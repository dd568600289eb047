// The library reads labels as HTML, so they hold only numbers and policies' names.
// It also clips what does not fit, so the keys and the bars of cost are plain elements, which wrap.

const INK = "#17202b";
const CHART_OPTIONS = { displayModeBar: false, responsive: true };
const COSTS = [["total_tokens", "no caching", "#c3c9d3"], ["billed_tokens", "with caching", "#2f3b4c"]];

const axis = (parts) => ({ fixedrange: true, automargin: true, zeroline: false, gridcolor: "#eceef1", ...parts });

function tokenTraces(run, chosen) {
  const color = policyColour(run);
  const line = {
    name: run.policy, x: run.tokens.map((_, turn) => turn + 1), y: run.tokens,
    mode: run.tokens.length > 1 ? "lines" : "markers", hovertemplate: "%{y:,}", marker: { color },
    line: { color, width: chosen ? 3 : 1.5 },
  };
  const turns = Object.keys(run.compactions).map(Number);
  const marks = {
    x: turns.map((turn) => turn + 1), y: turns.map((turn) => run.tokens[turn]),
    mode: "markers", hoverinfo: "skip",
    marker: { color, symbol: "diamond", size: (chosen ? 10 : 7) - (turns.length > 40 ? 4 : 0) },
  };
  return [line, marks];
}

function drawTokens(conversation, run, zoom) {
  const { budget } = figures;
  const turns = conversation.positions.length;
  const highest = zoom ? budget : Math.max(budget, conversation.runs[0].totals.max_tokens);
  const line = (dash) => ({ color: INK, width: 1, dash });
  const layout = {
    font: { family: "system-ui, sans-serif", size: 12, color: "#586272" },
    margin: { l: 8, r: 16, t: 10, b: 8 },
    showlegend: false,
    dragmode: false,
    hovermode: "x unified",
    xaxis: axis({ title: { text: "Turn", standoff: 4 }, showgrid: false, range: [0.5, turns + 0.5], dtick: turns < 8 ? 1 : undefined }),
    yaxis: axis({ range: [0, highest * 1.1], tickformat: "~s" }),
    shapes: [
      { type: "line", yref: "paper", x0: turns, x1: turns, y0: 0, y1: 1, line: line("solid") },
      { type: "line", xref: "paper", x0: 0, x1: 1, y0: budget, y1: budget, line: line("dash") },
    ],
  };
  const key = conversation.runs.map((each) => tag(each.policy, policyColour(each)));
  byId("tokens-key").replaceChildren(...key, element("span", "tag dashed", `budget ${number(budget)}`));
  const traces = conversation.runs.flatMap((each) => tokenTraces(each, each === run));
  Plotly.react("tokens", traces, layout, CHART_OPTIONS);
}

function markTurn(turn) {
  Plotly.relayout("tokens", { "shapes[0].x0": turn + 1, "shapes[0].x1": turn + 1 });
}

function drawCost({ runs }) {
  const most = Math.max(...runs.map((run) => run.totals.total_tokens));
  const bar = (run, [field, , colour]) => {
    const made = coloured(element("span", "cost", number(run.totals[field])), colour);
    made.style.setProperty("--share", run.totals[field] / most);
    return made;
  };
  byId("cost-key").replaceChildren(...COSTS.map(([, name, colour]) => tag(name, colour)));
  byId("cost").replaceChildren(...runs.flatMap((run) => [
    element("span", "", run.policy), element("div", "", ...COSTS.map((cost) => bar(run, cost))),
  ]));
}
