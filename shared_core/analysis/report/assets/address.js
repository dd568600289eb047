// Keeps the choice in the page's address, so that Back, a reload and a link all lead to it.

// Browsers refuse a page that rewrites its address at every step of a slider.
const REWRITE_DELAY = 350;
const address = { control: null, waiting: null, timer: null };

function writeWaiting() {
  if (address.waiting) history.replaceState(null, "", address.waiting);
  dropWaiting();
}

function dropWaiting() {
  clearTimeout(address.timer);
  address.waiting = null;
}

// A series of changes by one `control` is one step for Back.
function writeAddress(choice, control) {
  const hash = `#${new URLSearchParams(Object.entries(choice).filter(([, value]) => value !== ""))}`;
  if (control && control === address.control) {
    dropWaiting();
    Object.assign(address, { waiting: hash, timer: setTimeout(writeWaiting, REWRITE_DELAY) });
  } else {
    writeWaiting();
    history.pushState(null, "", hash);
  }
  address.control = control;
}

// Calls `show` with the address's choice, now and whenever the reader moves to another.
function followAddress(show) {
  const follow = () => {
    dropWaiting();
    address.control = null;
    show(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  };
  addEventListener("popstate", follow);
  follow();
}
