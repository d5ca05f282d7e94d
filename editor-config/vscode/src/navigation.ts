import { existsSync, statSync } from "node:fs";
import { commands, Range, Uri, window } from "vscode";
import { type Note, pathOf } from "./api";
import type { Server } from "./server";
import { uriOf } from "./worktrees";

export function openNote(server: Server, root: string, note: Note): Promise<void> {
  return server.execute("openNote", { uri: Uri.file(root).toString(), id: note.id });
}

/** Goes to the code that a note is about. A draft is there to be read, so its own file opens. */
export async function goToNote(server: Server, root: string, note: Note): Promise<void> {
  const placed = note.anchors.filter((anchor) => anchor.current);
  const anchor =
    placed.find(({ suspect }) => suspect) ??
    placed.find(({ freshness }) => freshness === note.freshness) ??
    placed[0];
  if (!anchor?.current || note.status === "draft") return openNote(server, root, note);
  await reveal(uriOf(root, pathOf(anchor.current)), anchor.line ?? 1);
}

/** Goes to where a symbol is now, or shows its history if it is gone. */
export async function goToSymbol(server: Server, root: string, symbol: string): Promise<void> {
  const path = pathOf(symbol);
  const uri = uriOf(root, path);
  if (existsSync(uri.fsPath)) {
    if (symbol === path) return reveal(uri, 1);
    const { symbols } = await server.call("listSymbols", root, { path });
    const found = symbols.find((candidate) => candidate.symbol === symbol);
    if (found) return reveal(uri, found.line);
  }
  await server.execute("showHistory", { uri: Uri.file(root).toString(), symbol });
}

async function reveal(uri: Uri, line: number): Promise<void> {
  if (statSync(uri.fsPath).isDirectory()) return commands.executeCommand("revealInExplorer", uri);
  await window.showTextDocument(uri, { selection: new Range(line - 1, 0, line - 1, 0) });
}
