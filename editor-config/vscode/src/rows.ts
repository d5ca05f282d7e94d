import { ThemeColor, ThemeIcon, type TreeItem, TreeItemCollapsibleState, Uri } from "vscode";
import { type Agent, type Episode, type Escalation, type Note, nameOf, pathOf } from "./api";
import { age, joined } from "./words";

/** A line of the panel. Its menu's commands receive it, and pass its `argument` on to the server. */
export interface Row extends TreeItem {
  children?: Row[];
  argument?: { uri: string; id?: string; symbol?: string };
}

const WARNING = new ThemeColor("list.warningForeground");
const EPISODES_UNFOLDED = 2;
const SYMBOL_ICONS = new Set([
  "function",
  "method",
  "class",
  "interface",
  "enum",
  "struct",
  "constant",
  "field",
]);

function hasChanged(note: Note): boolean {
  return note.freshness === "stale" || note.freshness === "drifted";
}

export function iconOf(note: Note): ThemeIcon {
  if (note.status === "draft") return new ThemeIcon("comment-draft");
  if (note.suspect) return new ThemeIcon("warning", WARNING);
  if (note.freshness === "orphaned") return new ThemeIcon("debug-disconnect");
  return new ThemeIcon(hasChanged(note) ? "info" : "note");
}

export function describe(note: Note): string {
  const names = note.anchors.map((anchor) => nameOf(anchor.current ?? anchor.target));
  const state = note.suspect ? "suspect" : hasChanged(note) ? "changed" : note.freshness;
  return joined([state !== "fresh" && state, names.join(", ") || "project-wide"]);
}

export function noteRow(root: string, note: Note): Row {
  const changed = note.status === "active" && hasChanged(note);
  const facts = joined([note.type.replace("_", " "), note.scope, note.freshness]);
  const reasons = joined([note.suspect_reason, ...note.anchors.flatMap((anchor) => anchor.reasons)], "\n");
  return {
    id: note.id,
    label: note.title,
    description: describe(note),
    tooltip: joined([note.title, note.preview ?? note.body, joined([facts, reasons], "\n")], "\n\n"),
    iconPath: iconOf(note),
    contextValue: joined(["note", note.status, note.scope, changed ? "changed" : note.freshness], " "),
    command: { command: "sidecar.goToNote", title: "Go to the Code", arguments: [root, note] },
    argument: { uri: Uri.file(root).toString(), id: note.id },
  };
}

export function episodeRow(root: string, episode: Episode, index: number): Row {
  const symbols = episode.nodes.map((node) => ({
    ...symbolRow(root, node.symbol, node.changes.join(", ")),
    iconPath: new ThemeIcon(
      `symbol-${SYMBOL_ICONS.has(node.kind) ? node.kind : node.kind === "file" ? "file" : "variable"}`,
    ),
  }));
  const uncommitted = episode.id === "uncommitted";
  const when = joined([episode.actor.kind !== "unknown" && episode.actor.name, age(episode.reference_time)]);
  return {
    ...parentRow(uncommitted ? "Uncommitted" : episode.summary, symbols, index < EPISODES_UNFOLDED),
    id: episode.id,
    description: when,
    tooltip: `${episode.summary}\n${when}`,
    iconPath: new ThemeIcon(uncommitted ? "edit" : "git-commit"),
  };
}

export function agentRow(root: string, agent: Agent): Row {
  const symbols = agent.live_work.map((work) => ({
    ...symbolRow(root, work.symbol, work.changes.join(", ")),
    iconPath: work.destructive ? new ThemeIcon("circle-filled", WARNING) : new ThemeIcon("circle-outline"),
  }));
  return {
    ...parentRow(agent.agent_id, symbols, false),
    id: `${agent.agent_id} ${agent.branch}`,
    description: joined([agent.assignment, agent.branch]),
    iconPath: new ThemeIcon(agent.kind === "person" ? "account" : "hubot"),
  };
}

export function escalationRow(root: string, escalation: Escalation): Row {
  const argument = { uri: Uri.file(root).toString(), id: escalation.escalation_id };
  const state = { open: "agents are deciding", needs_human: "needs you", resolved: "decided" }[
    escalation.status
  ];
  const parties = escalation.parties.map(
    (party) =>
      `${party.agent_id} (${party.directive ?? "gone"}): ${party.assignment ?? "no assignment given"}`,
  );
  return {
    id: escalation.escalation_id,
    label: `Collision on ${escalation.symbols.map(nameOf).join(", ")}`,
    description: state,
    tooltip: joined([escalation.resolution ?? escalation.question, ...parties], "\n"),
    iconPath: new ThemeIcon("git-merge", escalation.status === "resolved" ? undefined : WARNING),
    contextValue: "escalation",
    command: { command: "sidecar.escalation.decide", title: "Decide", arguments: [{ argument }] },
    argument,
  };
}

export function messageRow(text: string, icon = "ellipsis"): Row {
  return { label: text, tooltip: text, iconPath: new ThemeIcon(icon) };
}

function symbolRow(root: string, symbol: string, changes: string): Row {
  return {
    label: nameOf(symbol),
    description: joined([changes, symbol.includes("::") && pathOf(symbol)]),
    tooltip: symbol,
    contextValue: "symbol",
    command: { command: "sidecar.goToSymbol", title: "Go to the Code", arguments: [root, symbol] },
    argument: { uri: Uri.file(root).toString(), symbol },
  };
}

export function parentRow(label: string, children: Row[], unfolded: boolean): Row {
  const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
  return { label, children, collapsibleState: children.length ? (unfolded ? Expanded : Collapsed) : None };
}
