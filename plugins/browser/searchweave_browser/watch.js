// Runs before the page's own scripts, and defines the function that reports how far they have got.
(() => {
  const LONGEST_TIMER_MS = 3000; // A longer one is seldom a delay before content.
  const FEWEST_CHARS = 40;
  const PLACEHOLDER = /^(loading|please wait)([\w ]{0,30}(\.\.\.|…))?$/im;
  const UNFINISHED = "[aria-busy=true], meta[http-equiv=refresh i][content*=url i]";
  const now = performance.now.bind(performance);

  const timers = new Map(); // When each timer is first due.
  for (const kind of ["Timeout", "Interval"]) {
    const set = window[`set${kind}`];
    const clear = window[`clear${kind}`];
    window[`set${kind}`] = (callback, delay, ...rest) => {
      const id = set(callback, delay, ...rest);
      if (delay <= LONGEST_TIMER_MS) timers.set(id, now() + Number(delay));
      return id;
    };
    window[`clear${kind}`] = (id) => {
      timers.delete(id);
      clear(id);
    };
  }

  let reads = 0; // Of the bodies of responses.
  const readers = [
    ...["json", "text", "arrayBuffer", "blob"].map((name) => [Response.prototype, name]),
    [ReadableStreamDefaultReader.prototype, "read"],
  ];
  for (const [owner, name] of readers) {
    const read = owner[name];
    owner[name] = function () {
      reads += 1;
      return read.call(this).finally(() => (reads -= 1));
    };
  }

  // Every shadow root is made open, so that the snapshot can see into it.
  const shadows = [];
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const shadow = attachShadow.call(this, { ...options, mode: "open" });
    shadows.push(shadow);
    return shadow;
  };

  const shownText = () => {
    const frames = [...document.querySelectorAll("iframe, frame")].map((frame) => frame.contentDocument?.body);
    const parts = [document.body, ...frames, ...shadows.flatMap((shadow) => [...shadow.children])];
    return parts.map((part) => (part?.checkVisibility() && part.innerText) || "").join("\n").trim();
  };

  const secondsToLastTimer = () => {
    let last = 0;
    timers.forEach((due, id) => (due > now() ? (last = Math.max(last, due - now())) : timers.delete(id)));
    return last / 1000;
  };

  Object.defineProperty(window, "searchweaveProgress", {
    value: () => {
      const text = shownText();
      const isReading = reads > 0 || document.readyState === "loading";
      const isBlank = text.length < FEWEST_CHARS || PLACEHOLDER.test(text) || !!document.querySelector(UNFINISHED);
      return [text.length, isReading, isBlank, secondsToLastTimer()];
    },
  });
})();
