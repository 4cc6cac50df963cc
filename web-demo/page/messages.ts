// What the page tells a person: a passing notice, or a trouble that stops everything.
import { byId } from "./dom";
import type { Trouble } from "./protocol";

const TROUBLES: Record<Trouble, [title: string, advice: string]> = {
  insecure: [
    "This page needs a secure address",
    "Browsers offer WebGPU only over HTTPS or on localhost. Open the page at an https:// address.",
  ],
  "no-webgpu": [
    "This browser has no WebGPU",
    "Moissan computes on your GPU through WebGPU. Open this page in a recent Chrome or Edge, or update this " +
      "browser and turn WebGPU on in its settings.",
  ],
  "no-adapter": [
    "WebGPU found no graphics adapter",
    "Turn on graphics acceleration in the browser's settings, update the graphics driver, and restart the " +
      "browser. In Chrome on Linux, also enable chrome://flags/#enable-unsafe-webgpu and #enable-vulkan.",
  ],
  wrong: [
    "This GPU failed its check",
    "It did not give the right forces for a small test crystal, so Moissan will not run on it. Update the " +
      "graphics driver and the browser, or try another browser.",
  ],
  lost: [
    "The GPU was lost",
    "The driver restarted or ran out of memory, or the computer slept. Your script, your own files and the " +
      "log are kept. Try again, and choose a smaller size if it keeps happening.",
  ],
  crashed: [
    "The engine stopped",
    "It could not be loaded, ran out of memory, or met a fault of its own. Your script, your own files and " +
      "the log are kept. Try again, and choose a smaller size if it keeps happening.",
  ],
};

export function showTrouble(trouble: Trouble, detail: string): void {
  [byId("trouble-title").textContent, byId("trouble-advice").textContent] = TROUBLES[trouble];
  byId("trouble-detail").textContent = detail;
  byId("retry").hidden = trouble === "insecure" || trouble === "no-webgpu";
  byId("trouble").hidden = false;
}

export function clearTrouble(): void {
  byId("trouble").hidden = true;
}

/** Shows a notice until it is dismissed or replaced. */
export function notify(text: string): void {
  byId("notice").hidden = false;
  byId("notice-text").textContent = text;
  byId("dismiss").onclick = () => (byId("notice").hidden = true);
}
