// @ts-check
"use strict";

/**
 * Narrows the page's items to those that fit the search box and the menus.
 * @param {HTMLElement} bar
 * @returns {void}
 */
function offerFilters(bar) {
  const fields = /** @type {HTMLInputElement[]} */ ([...bar.querySelectorAll("[name]")]);
  const items = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-item]")]);
  const texts = items.map((item) => `${item.dataset.item} ${item.textContent}`.toLowerCase());

  /** @returns {void} */
  const apply = () => {
    const chosen = fields.filter((field) => field.value !== "");
    let shown = 0;
    items.forEach((item, at) => {
      const fits = chosen.every(({ name, value }) =>
        name === "q"
          ? value.toLowerCase().split(/\s+/).every((word) => texts[at].includes(word))
          : item.dataset[name] === value,
      );
      item.classList.toggle("out", !fits);
      shown += Number(fits);
    });
    for (const group of document.querySelectorAll("[data-group]")) {
      const left = group.querySelectorAll("[data-item]:not(.out)").length;
      group.classList.toggle("out", left === 0);
      // A match must not hide in a folded group.
      if (group instanceof HTMLDetailsElement) group.open = chosen.length > 0 && left > 0;
      group.querySelector("[data-count]")?.replaceChildren(String(left));
    }
    bar.querySelector("output")?.replaceChildren(chosen.length ? `${shown} of ${items.length}` : "");
    // So that Back and a shared link keep the choice.
    const query = new URLSearchParams(chosen.map(({ name, value }) => [name, value])).toString();
    history.replaceState(null, "", location.pathname + (query && `?${query}`) + location.hash);
  };

  const given = new URLSearchParams(location.search);
  fields.forEach((field) => (field.value = given.get(field.name) ?? ""));
  bar.hidden = false;
  bar.addEventListener("input", apply);
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && document.activeElement !== fields[0]) {
      event.preventDefault();
      fields[0].focus();
    }
  });
  apply();
}

/**
 * Fetches the page again, and shows it if it has changed.
 * @param {HTMLElement} main
 * @returns {Promise<string | null>} the reason why the page may be out of date, if there is one
 */
async function refresh(main) {
  let text;
  try {
    const response = await fetch(location.href);
    // Each start of the board has its own address.
    if (response.status === 403) return "The board was restarted, so this may be out of date. Open the new address that it printed.";
    text = await response.text();
  } catch {
    return "The board has stopped, so this may be out of date.";
  }
  const page = new DOMParser().parseFromString(text, "text/html");
  const fresh = page.querySelector('meta[content="git cadence board"]') && page.querySelector("main");
  if (!fresh) return "Another program has the board's port, so this may be out of date.";
  if (fresh.innerHTML !== main.innerHTML) {
    const focused = main.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    main.replaceChildren(...fresh.childNodes);
    [...main.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
  }
  return null;
}

/**
 * Refreshes the page for as long as it is open, and says whether that works.
 * @param {HTMLElement} main
 * @returns {Promise<void>}
 */
async function keepFresh(main) {
  const pulse = document.getElementById("pulse");
  if (pulse && !document.hidden) {
    const trouble = await refresh(main);
    const state = trouble ?? "Live";
    pulse.classList.toggle("stale", trouble !== null);
    if (pulse.textContent !== state) pulse.textContent = state;
  }
  setTimeout(keepFresh, 1500, main);
}

document.querySelectorAll("search").forEach(offerFilters);
document.querySelectorAll("main").forEach((main) => "live" in main.dataset && keepFresh(main));
