// What is chosen, and the controls that change it.

const chosen = { conversation: null, run: null, turn: 0 };

function chooseTurn(turn) {
  const { conversation, run } = chosen;
  const turns = conversation.positions.length;
  chosen.turn = Math.max(0, Math.min(turns - 1, turn));
  byId("turn").value = chosen.turn + 1;
  byId("where").textContent = `Turn ${number(chosen.turn + 1)} of ${number(turns)}`;
  byId("earlier").disabled = chosen.turn === 0;
  byId("later").disabled = chosen.turn === turns - 1;
  showPrompt(conversation, run, chosen.turn);
  markTurn(chosen.turn);
}

function choosePolicy(policy) {
  const { conversation } = chosen;
  chosen.run = conversation.runs.find((run) => run.policy === policy) ?? conversation.runs.at(-1);
  byId("policy").value = chosen.run.policy;
  showOverview(conversation, chosen.run);
  drawTokens(conversation, chosen.run);
  chooseTurn(chosen.turn);
}

function chooseConversation(conversation) {
  const { runs, positions } = conversation;
  Object.assign(chosen, { conversation, turn: positions.length - 1 });
  byId("turn").max = positions.length;
  byId("policy").replaceChildren(...runs.map((run) => new Option(run.policy)));
  byId("cards").replaceChildren(...runs.map((run) => {
    const button = card(run, runs[0]);
    button.onclick = () => choosePolicy(run.policy);
    return button;
  }));
  drawCost(conversation);
  choosePolicy(chosen.run?.policy);
}

function optionFor({ number: place, messages }) {
  const [, , pieces] = messages.find(([role]) => role === "user");
  return new Option(`${place}: ${[...textOf(pieces).slice(0, 120)].slice(0, 50).join("")}`);
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("select")) return;
  const { conversation: { runs }, run, turn } = chosen;
  if (event.key === "ArrowLeft") chooseTurn(turn - 1);
  else if (event.key === "ArrowRight") chooseTurn(turn + 1);
  else if (event.key.toLowerCase() === "p") choosePolicy(runs[(runs.indexOf(run) + 1) % runs.length].policy);
  else return;
  event.preventDefault();
}

byId("caching").textContent = `In full-price tokens. A repeated prefix of ${number(figures.caching.shortest)} ` +
  `tokens or more costs ${Math.round(figures.caching.price * 100)}% with caching.`;
byId("chooser").hidden = figures.conversations.length < 2;
byId("conversation").replaceChildren(...figures.conversations.map(optionFor));
// Under a history many times the budget, the policies' lines would lie flat on the axis.
byId("zoom").checked = figures.conversations[0].runs[0].totals.max_tokens > 10 * figures.budget;
chooseConversation(figures.conversations[0]);

byId("conversation").onchange = ({ target }) => chooseConversation(figures.conversations[target.selectedIndex]);
byId("policy").onchange = ({ target }) => choosePolicy(target.value);
byId("zoom").onchange = () => choosePolicy(chosen.run.policy);
byId("turn").oninput = ({ target }) => chooseTurn(target.valueAsNumber - 1);
byId("earlier").onclick = () => chooseTurn(chosen.turn - 1);
byId("later").onclick = () => chooseTurn(chosen.turn + 1);
byId("tokens").on("plotly_click", ({ points }) => chooseTurn(points[0].x - 1));
document.addEventListener("keydown", onKey);
