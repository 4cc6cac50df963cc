// The key to the atoms' colours.
import { byId, element } from "./dom";
import type { Colouring, Key } from "./protocol";
import { unitsNamed } from "./units";

const css = ({ colour }: Key) => `rgb(${colour.join()})`;
const signed = ({ label }: Key) => label.replace("-", "−");

function swatch(background: string, className = ""): HTMLElement {
  const made = element("i", { className });
  made.style.background = background;
  return made;
}

export function showLegend(colouring: Colouring, keys: Key[], units: string): void {
  const [first, last] = [keys[0], keys.at(-1)];
  if (!first || !last) return byId("legend").replaceChildren();
  const title = { element: "Element", energy: `Energy, ${unitsNamed(units).energy}`, coordination: "Neighbours" };
  const parts =
    colouring === "energy"
      ? [signed(first), swatch(`linear-gradient(to right, ${keys.map(css).join()})`, "ramp"), signed(last)]
      : keys.map((key) => element("span", {}, swatch(css(key)), key.label));
  byId("legend").replaceChildren(element("p", {}, title[colouring]), element("div", { className: "keys" }, ...parts));
}
