// The presets and a person's own scripts. Each keeps its edits, and their undo history, while another is shown.
import type { EditorState } from "@codemirror/state";
import { byId, download, element } from "./dom";
import { Editor } from "./editor";
import { count } from "./format";
import { PRESETS, type Preset } from "./presets";
import type { Problem, Script } from "./protocol";
import { fittingSize, sizeOf, withSize } from "./sizes";

/** Long enough that a word is not blamed while it is being typed. */
const CHECK_DELAY_MS = 400;

interface Draft {
  name: string;
  original: string;
  preset?: Preset;
  /** Stale while the draft is in the editor. */
  state: EditorState;
  /** The size that the page last chose. While the text still has it, the page may choose again. */
  automaticSize?: number;
}

interface Listener {
  /** Asked to run the script that is shown. */
  run: () => void;
  check: (script: Script) => Promise<Problem[]>;
}

export class Scripts {
  /** What the device is thought to manage, in atom-steps a second. */
  rate = 0;
  private readonly editor: Editor;
  private readonly drafts: Draft[];
  private shown: Draft;
  private failure?: Problem;
  private checkTimer?: number;
  private readonly menu = byId<HTMLSelectElement>("scripts");
  private readonly sizeMenu = byId<HTMLSelectElement>("size");

  constructor(private readonly on: Listener) {
    this.editor = new Editor({ run: on.run, change: () => this.changed() });
    this.drafts = PRESETS.map((preset) => {
      const { name, text } = preset;
      return { name, original: text, preset, state: this.editor.newState(text), automaticSize: sizeOf(text) };
    });
    this.shown = this.drafts[0]!;
    this.editor.view.setState(this.shown.state);

    for (const draft of this.drafts) {
      byId("presets").append(element("button", { onclick: () => this.choose(draft) }, draft.preset!.label));
    }
    this.menu.onchange = () => this.choose(this.drafts[this.menu.selectedIndex]!);
    this.sizeMenu.onchange = () => {
      this.shown.automaticSize = undefined;
      this.editor.replace(withSize(this.editor.text, Number(this.sizeMenu.value)));
      on.run();
    };
    byId("revert").onclick = () => this.editor.replace(this.unedited(this.shown));
    byId("save-script").onclick = () => download(this.shown.name, [this.editor.text]);
    byId("run-script").onclick = on.run;
    addEventListener("beforeunload", (event) => {
      if (this.drafts.some((draft) => this.isEdited(draft))) event.preventDefault();
    });
    this.refresh();
  }

  get script(): Script {
    return { name: this.shown.name, text: this.editor.text };
  }

  get preset(): Preset | undefined {
    return this.shown.preset;
  }

  /** What to call a run of the script, and what to say of it. An edited preset may do anything. */
  get caption(): [title: string, blurb: string] {
    const { name, preset } = this.shown;
    return preset && !this.isEdited(this.shown) ? [preset.title, preset.blurb] : [name, ""];
  }

  /** A person's own scripts as they now read, for one that includes another. */
  get own(): Script[] {
    const own = this.drafts.filter((draft) => !draft.preset);
    return own.map((draft) => ({ name: draft.name, text: this.textOf(draft) }));
  }

  /** Opens a person's script. Returns whether that replaced edits, which can be brought back by undoing. */
  open({ name, text }: Script): boolean {
    let draft = this.drafts.find((draft) => !draft.preset && draft.name === name);
    const hadEdits = draft !== undefined && this.isEdited(draft);
    if (!draft) this.drafts.push((draft = { name, original: text, state: this.editor.newState(text) }));
    this.show(draft);
    draft.original = text;
    this.editor.replace(text);
    this.refresh();
    return hadEdits;
  }

  /** Gives the preset that is shown the size for the device, unless a person has changed it. */
  fitSize(): void {
    const draft = this.shown;
    if (!draft.preset || this.isEdited(draft) || sizeOf(this.editor.text) !== draft.automaticSize) return;
    draft.automaticSize = fittingSize(draft.preset, this.rate);
    this.editor.replace(withSize(this.editor.text, draft.automaticSize));
  }

  /** Shows why a run failed, or with no arguments that none has. It is marked if the text is still what ran. */
  showFailure(problem?: Problem, ran?: Script): void {
    byId("problem").hidden = !problem;
    byId("problem").textContent = problem?.rendered ?? "";
    this.failure = ran && this.isShown(ran) ? problem : undefined;
    if (this.failure) {
      this.editor.mark(this.shown.name, [this.failure]);
      this.editor.reveal(this.shown.name, this.failure);
    }
    this.checkSoon();
  }

  private choose(draft: Draft): void {
    this.show(draft);
    this.fitSize();
    this.on.run();
  }

  private show(draft: Draft): void {
    this.shown.state = this.editor.view.state;
    this.shown = draft;
    this.editor.view.setState(draft.state);
    this.changed();
  }

  private changed(): void {
    this.failure = undefined;
    this.refresh();
    this.checkSoon();
  }

  private checkSoon(): void {
    const check = async () => {
      const { script } = this;
      const problems = await this.on.check(script);
      if (this.isShown(script)) this.editor.mark(script.name, problems.concat(this.failure ?? []));
    };
    clearTimeout(this.checkTimer);
    this.checkTimer = setTimeout(() => void check(), CHECK_DELAY_MS);
  }

  private isShown({ name, text }: Script): boolean {
    return name === this.shown.name && text === this.editor.text;
  }

  private textOf(draft: Draft): string {
    return draft === this.shown ? this.editor.text : draft.state.doc.toString();
  }

  /** A preset's size does not count as an edit. */
  private unedited(draft: Draft): string {
    const size = draft.preset && (sizeOf(this.textOf(draft)) ?? fittingSize(draft.preset, this.rate));
    return size === undefined ? draft.original : withSize(draft.original, size);
  }

  private isEdited(draft: Draft): boolean {
    return this.textOf(draft) !== this.unedited(draft);
  }

  private refresh(): void {
    const { shown } = this;
    const label = (draft: Draft) =>
      draft.name + (draft.preset ? "" : " (yours)") + (this.isEdited(draft) ? " • edited" : "");
    this.menu.replaceChildren(...this.drafts.map((draft) => new Option(label(draft), "", false, draft === shown)));
    [...byId("presets").children].forEach((button, index) => {
      button.setAttribute("aria-pressed", String(this.drafts[index] === shown));
    });
    byId<HTMLButtonElement>("revert").disabled = !this.isEdited(shown);

    const [preset, size] = [shown.preset, sizeOf(this.editor.text)];
    const options = [];
    if (preset && size !== undefined) {
      for (const n of [...new Set([...preset.sizes, size])].sort((a, b) => a - b)) {
        const atoms = count(Number(preset.atoms(n).toPrecision(2)));
        options.push(new Option(`≈ ${atoms} atoms`, String(n), false, n === size));
      }
    }
    this.sizeMenu.disabled = !options.length;
    this.sizeMenu.replaceChildren(...(options.length ? options : [new Option("As in the script")]));
  }
}
