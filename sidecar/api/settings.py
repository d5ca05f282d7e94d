"""Every setting, with its default."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from sidecar.api.operation import doc

DEFAULT_EXCLUDE = (
    ".env*",
    "*.pem",
    "*.key",
    "*.p12",
    "*.pfx",
    "*.jks",
    "*.keystore",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
)


class Section(Struct, frozen=True, kw_only=True):
    pass


class HistorySettings(Section, frozen=True):
    exclude: Annotated[tuple[str, ...], doc("Files that are never recorded, as gitignore patterns.")] = (
        DEFAULT_EXCLUDE
    )


class MemorySettings(Section, frozen=True):
    review: Annotated[bool, doc("Agents' notes are drafts until a person approves them.")] = True
    strict: Annotated[bool, doc("Every stale note is suspect, and so gets a warning.")] = False


class DocsSettings(Section, frozen=True):
    include: Annotated[tuple[str, ...], doc("Further documents, as gitignore patterns.")] = ()
    exclude: Annotated[tuple[str, ...], doc("Files that are not read as documents, likewise.")] = ()


class McpSettings(Section, frozen=True):
    allow_scan_sessions: Annotated[bool, doc("Let `scan_sessions` read agents' transcripts.")] = False


class HooksSettings(Section, frozen=True):
    guard: Annotated[
        bool, doc("Refuse an agent's edit once if it would make a constraint suspect or collide at class C.")
    ] = False


class HoverSettings(Section, frozen=True):
    history: Annotated[bool, doc("Show the commit that last changed a definition that has no note.")] = True


DiagnosticLevel = Literal["error", "warning", "information", "hint", "off"]


class DiagnosticsSettings(Section, frozen=True):
    stale: Annotated[DiagnosticLevel, doc("How editors show a suspect note.")] = "warning"
    drifted: Annotated[DiagnosticLevel, doc("How editors show a changed note that is not suspect.")] = "hint"
    orphaned: Annotated[DiagnosticLevel, doc("How editors show a note whose code is gone.")] = "information"
    live_work: Annotated[DiagnosticLevel, doc("How editors show an agent's live work.")] = "information"


class DaemonSettings(Section, frozen=True):
    idle_seconds: Annotated[float, Meta(gt=0, description="Exit after this long with no client.")] = 900
    transport: Annotated[
        Literal["auto", "loopback"],
        doc("`auto` is a Unix socket where there is one. Applies when the daemon starts."),
    ] = "auto"
    watcher: Annotated[
        Literal["auto", "portable", "scan"],
        doc("`scan` suits network drives, which send no file events. Applies when the daemon starts."),
    ] = "auto"


class Settings(Section, frozen=True):
    history: HistorySettings = HistorySettings()
    memory: MemorySettings = MemorySettings()
    docs: DocsSettings = DocsSettings()
    mcp: McpSettings = McpSettings()
    hooks: HooksSettings = HooksSettings()
    hover: HoverSettings = HoverSettings()
    diagnostics: DiagnosticsSettings = DiagnosticsSettings()
    daemon: DaemonSettings = DaemonSettings()
