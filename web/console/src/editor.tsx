// A code editor, with mistakes shown at their lines.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, Transaction } from "@codemirror/state";
import { drawSelection, EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { Mistake } from "./resources";

const LANGUAGES = new Map([
  ["lua", lua],
  ["toml", toml],
]);

interface EditorProps {
  path: string;
  text: string;
  /** The line to put the cursor on. */
  line?: number;
  mistakes?: Mistake[];
  /** Without it, the text can only be read. */
  edit?: (text: string) => void;
}

function lineOf(view: EditorView, number: number) {
  return view.state.doc.line(Math.min(Math.max(number, 1), view.state.doc.lines));
}

export function Editor({ path, text, line, mistakes, edit }: EditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const latest = useRef({ text, edit });
  latest.current = { text, edit };

  useLayoutEffect(() => {
    const language = LANGUAGES.get(path.split(".").at(-1)?.toLowerCase() ?? "");
    const extensions = [
      [
        lineNumbers(),
        lintGutter(),
        history(),
        drawSelection(),
        highlightActiveLine(),
        bracketMatching(),
        indentOnInput(),
      ],
      language ? [StreamLanguage.define(language), syntaxHighlighting(classHighlighter)] : [],
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
      EditorState.lineSeparator.of(latest.current.text.includes("\r\n") ? "\r\n" : "\n"),
      EditorState.readOnly.of(!latest.current.edit),
      EditorView.theme({}, { dark: true }),
      EditorView.contentAttributes.of({ "aria-label": path }),
      EditorView.updateListener.of(({ transactions, state }) => {
        const wasTyped = transactions.some((it) => it.docChanged && !it.annotation(Transaction.remote));
        if (wasTyped) latest.current.edit?.(state.sliceDoc());
      }),
    ];
    const view = new EditorView({ doc: latest.current.text, extensions, parent: host.current ?? undefined });
    editor.current = view;
    return () => view.destroy();
  }, [path]);

  // A plain effect runs a frame later, by when more may have been typed, and would put the older text back.
  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || view.state.sliceDoc() === text) return;
    const changes = { from: 0, to: view.state.doc.length, insert: text };
    view.dispatch({ changes, annotations: Transaction.remote.of(true) });
  }, [text]);

  useEffect(() => {
    const view = editor.current;
    if (!view || !line || !path) return;
    const anchor = lineOf(view, line).from;
    view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "nearest", yMargin: 80 }) });
  }, [line, path]);

  useEffect(() => {
    const view = editor.current;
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
