import { basename } from "node:path";
import { commands, Disposable, EventEmitter, StatusBarAlignment, window, workspace } from "vscode";
import { fileNotes, fleet, inbox, notesToReview, recentChanges } from "./contents";
import type { Row } from "./rows";
import { type Content, Section } from "./section";
import type { Server, Topic } from "./server";
import { counted } from "./words";
import { activeFile, within } from "./worktrees";

/** The side panel and the status bar item. Both follow the worktree of the active file. */
export class Panel {
  private readonly status = window.createStatusBarItem("sidecar", StatusBarAlignment.Left);
  private readonly changed = new EventEmitter<void>();
  private readonly sections;
  private readonly tree;
  private readonly subscriptions: Disposable;
  private root: string | undefined;
  private file: string | undefined;

  constructor(private readonly server: Server) {
    const section = (title: string, icon: string, load: (server: Server, root: string) => Promise<Content>) =>
      new Section(
        title,
        icon,
        async () => (this.root ? load(server, this.root) : undefined),
        () => this.draw(),
      );
    this.sections = {
      file: section("In this file", "file-code", (_, root) => fileNotes(server, root, this.file)),
      stale: section("Suspect notes", "bell", notesToReview),
      inbox: section("Inbox", "inbox", inbox),
      fleet: section("Fleet", "organization", fleet),
      changes: section("Recent changes", "history", recentChanges),
    };
    const headings = () => (this.root ? Object.values(this.sections).map(({ row }) => row) : []);
    this.tree = window.createTreeView<Row>("sidecar.panel", {
      treeDataProvider: {
        onDidChangeTreeData: this.changed.event,
        getTreeItem: (row) => row,
        getChildren: (row) => (row ? row.children : headings()),
      },
    });
    this.status.name = "Sidecar";
    this.status.command = "sidecar.panel.focus";
    this.subscriptions = Disposable.from(
      this.status,
      this.tree,
      this.tree.onDidChangeVisibility(() => this.refresh(["history"])),
      server.onDidChange((topics) => this.refresh(topics)),
      window.onDidChangeActiveTextEditor(() => this.refresh([])),
      workspace.onDidChangeWorkspaceFolders(() => this.refresh([])),
    );
  }

  refresh(topics: Topic[]): void {
    const root = this.server.worktrees.current();
    // While a diff or a note is in front, the notes of the code that led there are still the ones wanted.
    const active = activeFile();
    const file = active && root && within(root, active) && !isSidecarsOwn(active) ? active : this.file;
    const moved = root !== this.root;
    const wanted = (...some: Topic[]) => moved || some.some((topic) => topics.includes(topic));
    const { sections } = this;
    if (wanted("notes", "code") || file !== this.file) void sections.file.refresh();
    if (wanted("notes", "code")) void sections.stale.refresh();
    if (wanted("notes")) void sections.inbox.refresh();
    if (wanted("fleet")) void sections.fleet.refresh();
    if (wanted("history") && this.tree.visible) void sections.changes.refresh();
    this.root = root;
    this.file = file;
    const state = root ? "ready" : this.server.executable ? "waiting" : "missing";
    void commands.executeCommand("setContext", "sidecar.state", state);
    if (moved) this.draw();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private draw(): void {
    const { file, stale, inbox, fleet } = this.sections;
    const counts = [
      { icon: "note", ...file.content, words: `${counted(file.content.count, "note")} in this file` },
      { icon: "warning", ...stale.content, words: stale.content.remark },
      { icon: "inbox", ...inbox.content, words: `${counted(inbox.content.count, "note")} to review` },
      {
        icon: "git-merge",
        ...fleet.content,
        words: `${counted(fleet.content.count, "collision")} to decide`,
      },
    ].filter(({ count }, index) => count || index === 0);
    const tooltip = `Sidecar: ${counts.map(({ words }) => words).join(", ")}`;
    this.status.text = counts.map(({ icon, count }) => `$(${icon}) ${count}`).join(" ");
    this.status.tooltip = tooltip;
    this.status.accessibilityInformation = { label: tooltip };
    if (this.root) this.status.show();
    else this.status.hide();
    this.tree.badge = { value: this.root ? inbox.content.count + fleet.content.count : 0, tooltip };
    this.tree.title = this.root && this.server.worktrees.several ? basename(this.root) : "Sidecar";
    this.changed.fire();
  }
}

function isSidecarsOwn(path: string): boolean {
  return /[/\\](\.git|\.sidecar)[/\\]/.test(path);
}
