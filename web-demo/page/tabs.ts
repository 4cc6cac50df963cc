// The tabs of the side panel.
import { byId } from "./dom";

const NAMES = ["script", "log", "files"] as const;
type Tab = (typeof NAMES)[number];

export function showTab(shown: Tab): void {
  for (const name of NAMES) {
    const tab = byId(`${name}-tab`);
    tab.setAttribute("aria-selected", String(name === shown));
    tab.tabIndex = name === shown ? 0 : -1;
    byId(`${name}-panel`).hidden = name !== shown;
  }
}

export function setUpTabs(): void {
  NAMES.forEach((name, index) => {
    const tab = byId(`${name}-tab`);
    tab.onclick = () => showTab(name);
    tab.onkeydown = ({ key }) => {
      const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
      const next = move && NAMES.at((index + move) % NAMES.length);
      if (!next) return;
      showTab(next);
      byId(`${next}-tab`).focus();
    };
  });
  showTab("script");
}
