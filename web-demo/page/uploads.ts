// Taking in the files that a person drops or chooses.
import { byId } from "./dom";

/** The editor would be slow with more, and nobody writes that much by hand. */
const MAX_SCRIPT_BYTES = 1 << 20;

const SCRIPT_NAME = /^in\.|\.in$/i;
const COMMAND = /^[ \t]*(units|pair_style|read_data|read_restart|create_box|include|variable|print|run|fix)[ \t]/m;
/** Files that quote commands, or whose free first line may start like one. */
const NOT_A_SCRIPT = /^\s*\d+\s+atoms\b|^(LAMMPS \(|Loop time of)/m;

/** A file's text, with plain line ends and no byte order mark, if it is a script. */
export function scriptIn(name: string, bytes: Uint8Array): string | undefined {
  if (bytes.length > MAX_SCRIPT_BYTES || bytes.includes(0)) return undefined;
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
  return !NOT_A_SCRIPT.test(text) && (SCRIPT_NAME.test(name) || COMMAND.test(text)) ? text : undefined;
}

export function onUpload(take: (files: File[]) => void): void {
  const input = byId<HTMLInputElement>("upload");
  byId("choose").onclick = () => input.click();
  input.onchange = () => {
    take([...(input.files ?? [])]);
    // Otherwise choosing the same file again would be no change.
    input.value = "";
  };

  // Caught on the way down, before the editor can paste a file's text into the script.
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    const handle = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") take([...event.dataTransfer.files]);
    };
    addEventListener(type, handle, { capture: true });
  }
}
