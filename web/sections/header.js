/** The bar that stays at the top. */
import { element } from "../base/dom.js";
import { themeButton } from "../base/theme.js";

/** @param {HTMLElement[]} sections */
export function header(sections) {
  // In a notebook's frame, a bare fragment would lead to the notebook.
  const page = location.protocol === "about:" ? "about:srcdoc" : "";
  const links = sections.map((own) =>
    element("a", { href: `${page}#${own.id}` }, own.getAttribute("aria-label")));
  function markCurrent() {
    const passed = sections.filter((own) => own.getBoundingClientRect().top < innerHeight / 3);
    links.forEach((link, index) =>
      link.setAttribute("aria-current", `${index === Math.max(0, passed.length - 1)}`));
  }
  addEventListener("scroll", markCurrent, { passive: true });
  links[0].setAttribute("aria-current", "true");
  return element("header", "", element("div", "",
    element("span", "brand", element("i"), element("span", "", "ProfileInsight")),
    element("nav", { "aria-label": "Sections" }, ...links), themeButton()));
}
