// The buttons that lead to the turns where something happened.

// The rows of messages that this turn shortens, and the turn before did not.
function newlyShortened(conversation, run, turn) {
  const at = (each) => (each < 0 ? [] : rowsAt(conversation, run, each).filter((row) => row.fate === "shortened"));
  const before = new Set(at(turn - 1).map(numbersOf));
  return at(turn).filter((row) => !before.has(numbersOf(row)));
}

// Scrolls to the first element that `selector` finds, clear of the controls that stay on top.
function reveal(selector) {
  const found = document.querySelector(selector);
  const text = found.closest(".text");
  if (text) text.scrollTop = found.offsetTop - text.clientHeight / 2;
  const { top } = (found.closest(".row") ?? found).getBoundingClientRect();
  scrollBy(0, top - byId("controls").offsetHeight - 8);
}

// `go` gets a turn, and the selector of what to see there. After the last stop comes the first.
function showJumps({ conversation, run }, currentTurn, go) {
  const show = (id, turns, label, selector) => {
    const [previous, next, name] = byId(id).children;
    name.textContent = label;
    for (const button of [previous, next]) button.setAttribute("aria-disabled", !turns.length);
    previous.onclick = () => turns.length && go(turns.findLast((turn) => turn < currentTurn()) ?? turns.at(-1), selector);
    next.onclick = () => turns.length && go(turns.find((turn) => turn > currentTurn()) ?? turns[0], selector);
  };
  const compactions = Object.keys(run.compactions).map(Number);
  show("to-compaction", compactions, counted(compactions.length, "compaction"), "#bars");
  const shortened = turnsOf(run).map((turn) => newlyShortened(conversation, run, turn).map(numbersOf));
  const turns = turnsOf(run).filter((turn) => shortened[turn].length);
  show("to-shortened", turns, `${number(new Set(shortened.flat()).size)} shortened`, ".newly-shortened");
}
