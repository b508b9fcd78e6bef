// A code editor with mistakes shown at their lines, and the same beside another's text.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { MergeView } from "@codemirror/merge";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { drawSelection, EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Mistake } from "./resources";

const LANGUAGES = new Map([
  ["lua", lua],
  ["toml", toml],
]);

/** It is given the new text, and the text that the editor had before. */
type Edit = (text: string, before: string) => void;

function configuration(path: string, label: string, doc: string, edit?: Edit) {
  const language = LANGUAGES.get(path.split(".").at(-1)?.toLowerCase() ?? "");
  const extensions = [
    [lineNumbers(), history(), drawSelection(), highlightActiveLine(), bracketMatching(), indentOnInput()],
    language ? [StreamLanguage.define(language), syntaxHighlighting(classHighlighter)] : [],
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
    EditorState.lineSeparator.of(doc.includes("\r\n") ? "\r\n" : "\n"),
    EditorState.readOnly.of(!edit),
    EditorView.theme({}, { dark: true }),
    EditorView.contentAttributes.of({ "aria-label": label }),
    EditorView.updateListener.of(({ docChanged, state, startState }) => {
      if (docChanged) edit?.(state.sliceDoc(), startState.sliceDoc());
    }),
  ];
  return { doc, extensions };
}

function lineOf(view: EditorView, number: number) {
  return view.state.doc.line(Math.min(Math.max(number, 1), view.state.doc.lines));
}

interface EditorProps {
  path: string;
  text: string;
  /** The line to put the cursor on. */
  line?: number;
  mistakes?: Mistake[];
  /** Without it, the text can only be read. */
  edit?: Edit;
}

export function Editor({ path, text, line, mistakes, edit }: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<{ view: EditorView; path?: string }>(null);
  const latest = useRef(edit);
  latest.current = edit;

  useLayoutEffect(() => {
    const view = new EditorView({ parent: host.current ?? undefined });
    editor.current = { view };
    return () => view.destroy();
  }, []);

  // Text from elsewhere starts a new history, or Undo would bring back a text that was made from an older file.
  // A plain effect runs a frame later, by when more may have been typed, and would put the older text back.
  useLayoutEffect(() => {
    if (!editor.current) return;
    const { view, path: shown } = editor.current;
    if (shown === path && view.state.sliceDoc() === text) return;
    const { doc, extensions } = configuration(path, path, text, edit && ((...texts) => latest.current?.(...texts)));
    const state = EditorState.create({ doc, extensions: [extensions, lintGutter()] });
    const anchor = shown === path ? Math.min(view.state.selection.main.head, state.doc.length) : 0;
    view.setState(state.update({ selection: { anchor } }).state);
    if (shown !== path) view.scrollDOM.scrollTo(0, 0);
    editor.current.path = path;
  });

  useEffect(() => {
    const view = editor.current?.view;
    if (!view || !line || !path) return;
    const anchor = lineOf(view, line).from;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "nearest", yMargin: 80 }) });
  }, [line, path]);

  useEffect(() => {
    const view = editor.current?.view;
    if (!view) return;
    const marks = (mistakes ?? []).filter((mistake) => mistake.file === path);
    const diagnostics = marks.map(({ line, message }) => {
      const { from, to } = lineOf(view, line);
      return { from, to, message, severity: "error" as const };
    });
    view.dispatch(setDiagnostics(view.state, diagnostics));
  }, [mistakes, path]);

  return <div class="editor" ref={host} />;
}

/** Two texts of one file side by side. Only the second can be edited, and an arrow copies a difference into it. */
export function Comparison({ path, theirs, mine, edit }: { path: string; theirs: string; mine: string; edit?: Edit }) {
  const host = useRef<HTMLDivElement>(null);
  const latest = useRef({ mine, edit });
  latest.current = { mine, edit };
  useLayoutEffect(() => {
    const side = (label: string, text: string, edit?: Edit) => {
      const { doc, extensions } = configuration(path, label, text, edit);
      return { doc, extensions: [extensions, EditorView.lineWrapping] };
    };
    const { mine, edit } = latest.current;
    const view = new MergeView({
      a: side("Their text", theirs),
      b: side(path, mine, edit && ((...texts) => latest.current.edit?.(...texts))),
      parent: host.current ?? undefined,
      revertControls: edit && "a-to-b",
      collapseUnchanged: { margin: 2 },
    });
    return () => view.destroy();
  }, [path, theirs]);
  return <div class="editor comparison" ref={host} />;
}
