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
 * @returns {Promise<void>}
 */
async function keepFresh(main) {
  let state = "Live";
  if (!document.hidden) {
    try {
      const text = await (await fetch(location.href)).text();
      const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("main");
      if (fresh && fresh.innerHTML !== main.innerHTML) {
        const focused = main.contains(document.activeElement) && document.activeElement?.getAttribute("href");
        main.replaceChildren(...fresh.childNodes);
        [...main.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
      }
    } catch {
      state = "The board has stopped, so this may be out of date";
    }
    const pulse = document.getElementById("pulse");
    if (pulse && pulse.textContent !== state) pulse.textContent = state;
  }
  setTimeout(keepFresh, 1500, main);
}

document.querySelectorAll("search").forEach(offerFilters);
document.querySelectorAll("main").forEach((main) => "live" in main.dataset && keepFresh(main));
