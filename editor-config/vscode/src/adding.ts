import { window } from "vscode";
import type { Range } from "vscode-languageclient";
import { type Note, nameOf } from "./api";
import type { Server } from "./server";
import { explain, inert } from "./words";

const MESSAGE_MS = 12_000;

interface Stored {
  memory?: Note;
  rests_on?: string;
}

export interface Spot {
  uri: string;
  range?: Range;
}

/** Asks for a note's text. If the note is refused, the box stays open with the text and the reason. */
export function addNote(server: Server, spot: Spot): void {
  const box = window.createInputBox();
  box.title = "Add a note";
  box.placeholder = "Why is this code as it is?";
  box.prompt =
    "Put the names that it rests on in `backticks`. Leave it empty to write a longer note in a file.";
  box.ignoreFocusOut = true;
  box.onDidHide(() => box.dispose());
  box.onDidChangeValue(() => {
    box.validationMessage = undefined;
  });
  box.onDidAccept(async () => {
    if (box.busy) return;
    box.busy = true;
    try {
      const body = box.value.trim() || undefined;
      const reply = await server.execute<Stored | null>("addNote", { ...spot, body });
      const target = reply?.memory?.anchors[0]?.target;
      if (target) {
        const message = inert(`Noted on ${nameOf(target)}. ${reply?.rests_on}`);
        window.setStatusBarMessage(`$(check) ${message}`, MESSAGE_MS);
      }
      box.hide();
    } catch (error) {
      box.validationMessage = explain(error);
      box.busy = false;
    }
  });
  box.show();
}
