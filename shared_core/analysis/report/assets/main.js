// What is chosen, and the controls that change it. `show` alone sets the controls and draws, so they agree.

let shown = {};

// A choice is what the address holds, and any part of it may be missing or wrong.
function viewOf(choice) {
  const conversation = figures.conversations.find((each) => each.number === Number(choice.conversation)) ?? figures.conversations[0];
  const { runs, positions } = conversation;
  const turn = Number.parseInt(choice.turn, 10);
  const phrase = choice.phrase ?? "";
  return {
    conversation,
    run: runs.find((run) => run.policy === choice.policy) ?? runs.at(-1),
    turn: Math.max(1, Math.min(positions.length, Number.isNaN(turn) ? Infinity : turn)) - 1,
    // Under a history many times the budget, the policies' lines would lie flat on the axis.
    zoom: choice.zoom ? choice.zoom === "on" : runs[0].totals.max_tokens > 10 * figures.budget,
    search: phrase === shown.search?.phrase ? shown.search : searchFor(phrase),
  };
}

function choiceOf({ conversation, run, turn, zoom, search }) {
  return { conversation: conversation.number, policy: run.policy, turn: turn + 1, zoom: zoom ? "on" : "off", phrase: search.phrase };
}

function show(choice) {
  const before = shown;
  shown = viewOf(choice);
  const changed = (...parts) => parts.some((part) => shown[part] !== before[part]);
  const { conversation, run, turn, zoom } = shown;
  if (changed("conversation")) showConversation(conversation);
  if (changed("run")) {
    showOverview(conversation, run);
    showJumps(shown, () => shown.turn, (to, selector) => go({ turn: to + 1 }, selector));
  }
  if (changed("run", "zoom")) drawTokens(conversation, run, zoom);
  if (changed("run", "zoom", "turn")) markTurn(turn);
  if (changed("conversation", "search")) showFound(shown, ({ policy }, to) => go({ policy, turn: to }, ".sent mark"));
  if (changed("run", "turn", "search")) showPrompt(shown);
  setControls(shown);
  return changed(...Object.keys(shown));
}

function showConversation(conversation) {
  const { runs } = conversation;
  byId("policy").replaceChildren(...runs.map((run) => new Option(run.policy)));
  byId("cards").replaceChildren(...runs.map((run) => {
    const button = card(run, runs[0]);
    button.onclick = () => choose({ policy: run.policy });
    return button;
  }));
  drawCost(conversation);
}

function setControls({ conversation, run, turn, zoom, search }) {
  const turns = conversation.positions.length;
  byId("conversation").value = conversation.number;
  byId("policy").value = run.policy;
  byId("zoom").checked = zoom;
  if (byId("phrase").value !== search.phrase) byId("phrase").value = search.phrase;
  Object.assign(byId("turn"), { max: turns, value: turn + 1 });
  byId("where").textContent = `Turn ${number(turn + 1)} of ${number(turns)}`;
  // A button that is really disabled would lose the focus.
  byId("earlier").setAttribute("aria-disabled", turn === 0);
  byId("later").setAttribute("aria-disabled", turn === turns - 1);
}

function choose(changes, control = null) {
  if (show({ ...choiceOf(shown), ...changes })) writeAddress(choiceOf(shown), control);
}

function go(changes, selector) {
  choose(changes);
  reveal(selector);
}

const step = (by) => choose({ turn: shown.turn + 1 + by }, "turn");

function optionFor(conversation) {
  const { pieces } = storedRows(conversation).find(({ role }) => role === "user");
  const opening = [...textOf(pieces).slice(0, 120)].slice(0, 50).join("");
  return new Option(`${conversation.number}: ${opening}`, conversation.number);
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target === byId("phrase")) return;
  const { conversation: { runs }, run } = shown;
  if (event.key === "ArrowLeft") step(-1);
  else if (event.key === "ArrowRight") step(1);
  else if (event.key === "/") byId("phrase").focus();
  else if (event.key.toLowerCase() === "p") choose({ policy: runs[(runs.indexOf(run) + 1) % runs.length].policy }, "policy");
  else return;
  event.preventDefault();
}

byId("caching").textContent = `In full-price tokens. A repeated prefix of ${number(figures.caching.shortest)} ` +
  `tokens or more costs ${Math.round(figures.caching.price * 100)}% with caching.`;
byId("chooser").hidden = figures.conversations.length < 2;
byId("conversation").replaceChildren(...figures.conversations.map(optionFor));
followAddress(show);

byId("conversation").onchange = ({ target }) => choose({ conversation: target.value, turn: null, zoom: null });
byId("policy").onchange = ({ target }) => choose({ policy: target.value });
byId("zoom").onchange = ({ target }) => choose({ zoom: target.checked ? "on" : "off" });
byId("phrase").oninput = ({ target }) => choose({ phrase: target.value }, "phrase");
byId("turn").oninput = ({ target }) => choose({ turn: target.value }, "turn");
byId("earlier").onclick = () => step(-1);
byId("later").onclick = () => step(1);
byId("tokens").on("plotly_click", ({ points }) => choose({ turn: points[0].x }));
document.addEventListener("keydown", onKey);
