// Finds a phrase in the prompts as they are sent.

const FIRST_SPANS = 12;

const literal = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/['‘’]/g, "['‘’]").replace(/["“”]/g, '["“”]');

// The phrase is taken literally, but for case, the shape of quotes and the space between its words.
function searchFor(phrase) {
  const words = phrase.split(/\s+/).filter(Boolean).map(literal);
  if (!words.length) return { phrase, blank: true, finds: () => false, marked: (text) => [text] };
  const pattern = new RegExp(`(${words.join("\\s+")})`, "iu");
  const known = new Map();
  return {
    phrase,
    finds(row) {
      if (!known.has(row)) known.set(row, pattern.test(row.names) || pattern.test(textOf(row.pieces)));
      return known.get(row);
    },
    marked(text) {
      const fragment = new DocumentFragment();
      text.split(pattern).forEach((part, n) => fragment.append(n % 2 ? element("mark", "", part) : part));
      return [fragment];
    },
  };
}

// A line for each policy, with a button for each stretch of turns. A click calls `go` with the run and the first.
function showFound({ conversation, search }, go) {
  const line = (run) => {
    const turns = turnsOf(run).filter((turn) => rowsAt(conversation, run, turn).some(search.finds));
    const draw = (span) => {
      const button = element("button", "", spanText(span));
      button.onclick = () => go(run, span[0]);
      return button;
    };
    const spans = spansOf(turns.map((turn) => turn + 1));
    const count = element("span", "quiet", `${number(turns.length)} of ${counted(run.tokens.length, "turn")}`);
    return element("p", "", tag(run.policy, policyColour(run)), count, ...folded(spans, (_, n) => n < FIRST_SPANS, draw));
  };
  replaceKeepingFocus(byId("found"), search.blank ? [] : conversation.runs.map(line));
}
