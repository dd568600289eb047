// The library reads labels as HTML, so they hold only numbers and policies' names.

const INK = "#17202b";
const CHART_OPTIONS = { displayModeBar: false, responsive: true };

function layoutWith(parts) {
  return {
    font: { family: "system-ui, sans-serif", size: 12, color: "#586272" },
    margin: { l: 8, r: 8, t: 28, b: 8 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    dragmode: false,
    ...parts,
  };
}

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
    mode: "markers", showlegend: false, hoverinfo: "skip",
    marker: { color, symbol: "diamond", size: (chosen ? 10 : 7) - (turns.length > 40 ? 4 : 0) },
  };
  return [line, marks];
}

function drawTokens(conversation, run) {
  const { budget } = figures;
  const turns = conversation.positions.length;
  const highest = byId("zoom").checked ? budget : Math.max(budget, conversation.runs[0].totals.max_tokens);
  const line = (dash) => ({ color: INK, width: 1, dash });
  const layout = layoutWith({
    hovermode: "x unified",
    xaxis: axis({ title: { text: "Turn", standoff: 4 }, showgrid: false, range: [0.5, turns + 0.5], dtick: turns < 8 ? 1 : undefined }),
    yaxis: axis({ range: [0, highest * 1.1], tickformat: "~s" }),
    shapes: [
      { type: "line", yref: "paper", x0: turns, x1: turns, y0: 0, y1: 1, line: line("solid") },
      { type: "line", xref: "paper", x0: 0, x1: 1, y0: budget, y1: budget, line: line("dash") },
    ],
    annotations: [{
      text: `budget ${number(budget)}`, xref: "paper", x: 0, y: budget, xanchor: "left", yanchor: "bottom",
      showarrow: false, font: { color: INK },
    }],
  });
  const traces = conversation.runs.flatMap((each) => tokenTraces(each, each === run));
  Plotly.react("tokens", traces, layout, CHART_OPTIONS);
}

function markTurn(turn) {
  Plotly.relayout("tokens", { "shapes[0].x0": turn + 1, "shapes[0].x1": turn + 1 });
}

function drawCost({ runs }) {
  const bars = (name, field, color) => ({
    type: "bar", orientation: "h", name, y: runs.map((run) => run.policy), x: runs.map((run) => run.totals[field]),
    marker: { color }, texttemplate: "%{x:,}", textposition: "outside", cliponaxis: false, hoverinfo: "skip",
  });
  const most = Math.max(...runs.map((run) => run.totals.total_tokens));
  const layout = layoutWith({
    xaxis: axis({ visible: false, range: [0, most * 1.3] }),
    yaxis: axis({ autorange: "reversed", showgrid: false, ticksuffix: " " }),
    bargap: 0.3,
  });
  const traces = [bars("no caching", "total_tokens", "#c3c9d3"), bars("with caching", "billed_tokens", "#2f3b4c")];
  Plotly.react("cost", traces, layout, CHART_OPTIONS);
}
