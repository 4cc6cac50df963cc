// The list of files that scripts can read, or have written.
import mW from "../../examples/mW.sw";
import si from "../../examples/Si.sw";
import { byId, element, setText } from "./dom";
import { count, prefixed } from "./format";
import type { FileEntry, Request } from "./protocol";

const encode = (text: string) => new TextEncoder().encode(text);
const BUILT_IN = new Map([
  ["Si.sw", encode(si)],
  ["mW.sw", encode(mW)],
]);

/** A dump with `*` in its name can write thousands. */
const MAX_LISTED = 500;

export class Files {
  /** The worker has the files. These are kept here too, so that they outlive it. */
  private readonly own = new Map<string, Uint8Array>();
  private readonly rows = new Map<string, { row: HTMLElement; note: HTMLElement; remove: HTMLElement }>();
  private entries: FileEntry[] = [];

  constructor(private readonly send: (request: Request) => void) {
    byId("clear-files").onclick = () => this.written.forEach(({ name }) => this.remove(name));
  }

  get written(): FileEntry[] {
    return this.entries.filter(({ name }) => !this.own.has(name) && !BUILT_IN.has(name));
  }

  /** Gives a new worker the files that did not come from a script. */
  restore(): void {
    for (const [name, bytes] of [...BUILT_IN, ...this.own]) this.send({ type: "put", name, bytes });
  }

  add(name: string, bytes: Uint8Array): void {
    this.own.set(name, bytes);
    this.send({ type: "put", name, bytes });
  }

  /** Brings a script's file up to date with the editor, unless it has been removed. */
  update(name: string, text: string): void {
    if (this.own.has(name)) this.add(name, encode(text));
  }

  remove(name: string): void {
    this.own.delete(name);
    const bytes = BUILT_IN.get(name);
    this.send(bytes ? { type: "put", name, bytes } : { type: "remove", name });
  }

  /** Rows are kept, not made anew, so that a growing file does not take the focus from its buttons. */
  show(entries: FileEntry[]): void {
    this.entries = entries;
    const listed = new Map(entries.slice(0, MAX_LISTED).map(({ name, size }) => [name, size]));
    for (const [name, { row }] of this.rows) {
      if (!listed.has(name) && this.rows.delete(name)) row.remove();
    }
    for (const [name, size] of listed) {
      const { note, remove } = this.rows.get(name) ?? this.addRow(name);
      const origin = this.own.has(name) ? "yours" : BUILT_IN.has(name) ? "built in" : "written by a script";
      setText(note, `${size < 1000 ? `${size} B` : prefixed(size, "B")} · ${origin}`);
      remove.hidden = origin === "built in";
    }
    const unlisted = entries.length - listed.size;
    setText(byId("file-count"), count(entries.length));
    setText(byId("files-note"), unlisted ? `${count(unlisted)} more are listed as these are removed.` : "");
    byId<HTMLButtonElement>("clear-files").disabled = !this.written.length;
  }

  private addRow(name: string) {
    const button = (verb: string, onclick: () => void) =>
      element("button", { onclick, ariaLabel: `${verb} ${name}` }, verb);
    const note = element("p", { className: "label" });
    const remove = button("Remove", () => this.remove(name));
    const words = element("div", {}, element("p", { className: "name" }, name), note);
    const row = element("li", {}, words, remove, button("Download", () => this.send({ type: "get", name })));
    byId("files").append(row);
    this.rows.set(name, { row, note, remove });
    return { note, remove };
  }
}
