// Light and dark. The colours themselves are in the style sheet.
import { button } from "./dom";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** A colour of the style sheet for a canvas, read anew at each drawing. */
export function color(role: string): () => string {
  return () => getComputedStyle(document.documentElement).getPropertyValue(`--${role}`);
}

/** Applies the theme, which follows the system until the returned button says otherwise. */
export function themeButton(): HTMLElement {
  const system = () => (prefersDark.matches ? "dark" : "light");
  const theme = () => localStorage.getItem("theme") ?? system();
  const other = () => (theme() === "dark" ? "light" : "dark");
  const toggle = button("", () => {
    if (other() === system()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", other());
    apply();
  });
  const apply = () => {
    document.documentElement.dataset.theme = theme();
    toggle.textContent = other() === "dark" ? "Dark" : "Light";
    toggle.ariaLabel = `Switch to the ${other()} theme`;
    document.dispatchEvent(new Event("themechange"));
  };
  toggle.className = "quiet";
  prefersDark.addEventListener("change", apply);
  apply();
  return toggle;
}
