// How a LAMMPS script looks in the editor.
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const lammps = StreamLanguage.define({
  startState: () => ({ inCommand: false, continued: false }),
  token(stream, state) {
    if (stream.sol()) [state.inCommand, state.continued] = [state.continued, false];
    if (stream.eatSpace()) return null;
    if (stream.match(/^#.*/)) return "comment";
    if (stream.match(/^&\s*$/)) {
      state.continued = true;
      return "comment";
    }
    if (!state.inCommand) {
      state.inCommand = true;
      if (stream.match(/^\w+/)) return "keyword";
    }
    if (stream.match(/^("[^"]*"|'[^']*')/)) return "string";
    if (stream.match(/^(\$\{\w*\}|\$\w|[vcf]_\w+)/)) return "variableName";
    if (stream.match(/^(\d+\.?\d*|\.\d+)(e[-+]?\d+)?(?!\w)/i)) return "number";
    if (!stream.match(/^\w+/)) stream.next();
    return null;
  },
  languageData: { commentTokens: { line: "#" } },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)" },
  { tag: tags.keyword, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.number, color: "var(--warm)" },
  { tag: tags.variableName, color: "var(--violet)" },
]);

const theme = EditorView.theme(
  {
    "&": { height: "100%", fontSize: "12px" },
    "&.cm-focused": { outline: "1px solid var(--accent)", outlineOffset: "-1px" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55" },
    ".cm-gutters": { background: "var(--panel)", color: "#6b7890", border: "none" },
    ".cm-gutter-lint": { width: "1.1em" },
    ".cm-lint-marker": { width: "0.8em", height: "0.8em", marginTop: "0.2em" },
    ".cm-lintRange-error": { backgroundColor: "#ff5c5c26" },
    ".cm-tooltip": { background: "var(--raised)", maxWidth: "min(420px, 90vw)" },
  },
  { dark: true },
);

export const appearance = [lammps, syntaxHighlighting(colours), theme];
