"""The languages under `grammars/`, as data. Nothing here loads a grammar."""

import re
import tomllib
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from sidecar.syntax.model import FINGERPRINT_VERSION

_SECTION = re.compile(r"^; \[(?:(Since|Before) scheme (\d+)|Every scheme)\]$", re.M)
_FILE_NAMES = re.compile(r"^(?:extensions|filenames) = \[.*?\]$", re.M | re.S)

Kinds = tuple[str, ...]
"""Node kinds of the grammar; `*` matches any run of characters."""


class Nodes(Struct, frozen=True, forbid_unknown_fields=True):
    comments: Kinds = ("comment",)
    attributes: Kinds = ()
    """They belong to the definition that follows them."""
    attribute_text: str = ""
    """A regular expression for how they start, where their kind alone cannot say."""
    trailers: Kinds = ()
    """They belong to the definition before them, as a here-document does."""
    envelopes: Kinds = ()
    """They wrap one definition, as `export` does."""
    transparent: Kinds = ()
    """Definitions inside them belong to what encloses them."""
    anonymous: Kinds = ()
    """Member lists inside a function whose members are symbols too."""
    factories: Kinds = ()
    """They may stand between a `@factory` and the object that is passed to it."""
    objects: Kinds = ()
    """The member lists that are looked for in a `@factory`."""
    headings: Kinds = ()
    """What may start a section."""
    blocks: Kinds = ()
    """Each child is a statement."""
    statements: Kinds = ()
    """Statements wherever they stand."""
    groups: Kinds = ()
    """Where they start and end has meaning: operators, indented blocks."""
    parentheses: Kinds = ()
    """Their own parentheses are layout."""
    unordered: Kinds = ()
    """Formatters sort their children."""
    sorted: Kinds = ()
    """Formatters sort them among their neighbours."""
    ignored: Kinds = ()
    atoms: Kinds = ()
    """One token, exactly as written."""
    prose: Kinds = ()
    """Words, however they are wrapped."""
    markup: Kinds = ()
    """Elements as in JSX: white space among their `prose` counts, but for a line break beside a tag."""
    templates: Kinds = ()
    """Text that is printed, as in PHP: where it has white space counts, and not how much."""
    lexed: Kinds = ()
    """Code that the grammar leaves in one piece."""
    listings: Kinds = ()
    """Lines that count as written, but for the indentation that they share."""
    numbers: Kinds = ()


class Strings(Struct, frozen=True, forbid_unknown_fields=True):
    """Strings that can be spelt in several ways, and are compared by value."""

    kinds: Kinds = ()
    joined: Kinds = ()
    """Adjacent strings that make one."""
    holes: Kinds = ()
    """Code inside a string."""
    raw: tuple[str, ...] = ()
    """Prefix letters and quotes that turn escapes off."""
    prefixes: str = ""
    """Prefix letters that change the meaning."""
    doubled_braces: str = ""
    """Prefix letters under which `{{` stands for `{`."""


class Data(Struct, frozen=True, forbid_unknown_fields=True):
    """A language of keys and values. Its keys are its symbols, and its values are compared by meaning."""

    pairs: Kinds = ()
    """A key and its value."""
    mappings: Kinds = ()
    sequences: Kinds = ()
    tables: Kinds = ()
    """A key in brackets, and the pairs under it."""
    repeated_tables: Kinds = ()
    """Tables that are items of a list."""
    documents: Kinds = ()
    """A file may have several."""
    wrappers: Kinds = ()
    """They hold one value, and their own punctuation is layout."""
    scalars: Kinds = ()
    """Strings, and words without quotes that may be strings."""
    not_a_string: str = ""
    """A regular expression for the words that mean something else without quotes."""
    folds_strings: bool = False
    """A line break in a string stands for a space, and `''` for a quote."""


class Words(Struct, frozen=True, forbid_unknown_fields=True):
    """Nodes whose text is cut into tokens by a regular expression."""

    kinds: Kinds = ()
    pattern: str = ""
    """Its group `word` is a token, and `caseless` one whose case is layout. All else is layout."""


class Commands(Struct, frozen=True, forbid_unknown_fields=True):
    """A language without a grammar, whose files are commands that end in `;`. Case is layout."""

    definition: str
    """A regular expression for the tokens before a defined name, with a space after each. It finds `kind`."""
    kinds: dict[str, str]
    """Other words for a kind."""
    starts: str
    """A regular expression for words that start a command when they start a line."""
    ends: str
    """A regular expression for lines that end a command."""
    delimiter: str
    """A regular expression that finds another mark to end commands with."""
    quotes: str
    """A regular expression for the marks around code that is written as a string."""
    body_starts: tuple[str, ...]
    routines: tuple[str, ...]
    """Kinds that hold commands, in blocks. In other kinds a parenthesis starts the body, as a list."""
    opens: tuple[str, ...]
    closes: str
    """A regular expression for the end of a block."""
    before_uses: tuple[str, ...]
    """Words after which a name is a use. So is one that is called."""


class Restructured(Struct, frozen=True, forbid_unknown_fields=True):
    """reStructuredText, which is read without a grammar."""

    prose_directives: str
    """A regular expression for the directives that hold prose. What others hold counts as written."""


class Embedding(Struct, frozen=True, forbid_unknown_fields=True):
    """The files are markup, and the language that this one inherits is in their `<script>` elements."""

    braces: tuple[str, str]
    """What stands around code in text."""
    code_attributes: str = ""
    """A regular expression for the names of attributes that hold code. Without it, they use braces."""
    keywords: str = "(?!)"
    """A regular expression for what may come before the code in braces: `#if`."""
    dialects: dict[str, str] = {}
    """The values of a script's `lang` that need the grammar of another language, and that language."""


class Patch(Struct, frozen=True, forbid_unknown_fields=True):
    """Valid code that the grammar cannot read. It is shown `fill` in place of the pattern's first group."""

    pattern: str
    fill: str
    always: bool = False
    """The grammar misreads it without an error."""


class Call(Struct, frozen=True, forbid_unknown_fields=True):
    """A call that registers something. The first rule that fits decides."""

    kind: Literal["suite", "test", "route", "group", "task", "handler", "through"]
    """`through` is no symbol, and is there for what it `holds`."""
    callee: str
    """A regular expression for the names in the chain up to the call, joined by dots: `it.skip`."""
    name: str = "{label}"
    """May also hold `{method}` or `{METHOD}`."""
    strip: str = ""
    """What to take off the start of `{METHOD}`."""
    label: Literal["literal", "any", "none"] = "literal"
    """With `any`, the first argument serves where none is a literal: `describe Cart do`."""
    label_start: str = ""
    """A regular expression for how the label must start."""
    label_from: str = ""
    """An earlier method in the chain that has the label: `route` in `app.route("/a").get(f)`."""
    label_key: str = ""
    """A regular expression for the key that has the label, in an object of options: `route({url: "/a"})`."""
    method_key: str = ""
    """The key in that object whose value stands for `{METHOD}`."""
    needs: Literal["function", "arguments", "nothing"] = "function"
    """What it takes besides the label: a function or block, any other argument, or nothing."""
    within: tuple[str, ...] = ("module", "type", "suite", "group")
    """Where the rule applies. There are also `value`, a variable's, and `function`, a function's body."""
    holds: Literal["suite", "group", ""] = ""
    """Makes it a container, and says which rules apply inside."""


class CallBlocks(Struct, frozen=True, forbid_unknown_fields=True):
    """Blocks that belong to a call, but that the grammar puts after it: `TEST_CASE("a") { }`."""

    kinds: Kinds = ()
    after: str = ""
    """A regular expression for the whole call."""


class Rewrite(Struct, frozen=True, forbid_unknown_fields=True):
    """Valid code that the grammar misreads. It is read as `to`, which must have as many lines."""

    pattern: str
    to: str


class Lexing(Struct, frozen=True, forbid_unknown_fields=True):
    """Regular expressions for reading code without its grammar. The defaults are in the manner of C."""

    comments: tuple[str, ...] = (r"//.*", r"/\*[\s\S]*?\*/")
    strings: tuple[str, ...] = (r'"(?:\\[\s\S]|[^"\\\n])*+"', r"'(?:\\.[^'\n]{0,8}|[^'\\\n]{1,4})'")
    """And whatever else may hold a lone bracket or quote: regular expressions, here-documents."""
    openings: tuple[str, ...] = ('"', r"/\*")
    """What starts a string or comment. Where none of those matches, it was left open."""
    directives: tuple[str, ...] = ()
    """Lines for a preprocessor, whose brackets do not count."""
    prelude: str = ""
    """What starts a file of code, and without which the rest would be text."""
    spare_parentheses: str = ""
    """What stands before parentheses that mean nothing, if they hold all the rest of the expression."""
    indented: bool = False
    """Blocks need no braces, so that indentation shows them."""


class LineStarts(Struct, frozen=True, forbid_unknown_fields=True):
    """How lines start, for reading code that does not parse. Each entry is a word or a regular expression."""

    closing: tuple[str, ...] = ()
    """Words that end a block as a brace does: `end`, `fi`. They are no part of a statement's header."""
    continuing: tuple[str, ...] = ()
    """They carry on the statement above at its own indentation: `else`, `catch`."""
    leading: tuple[str, ...] = ()
    """They belong to the definition below, as comments and attributes do: `template`."""
    directives: tuple[str, ...] = ()
    """They look like a comment or an attribute, but stand alone: `#include`."""
    wrapping: tuple[str, ...] = ()
    """They open or close something whose contents are not indented: `namespace a {`, `#endif`."""


class Imports(Struct, frozen=True, forbid_unknown_fields=True):
    """How an import is written."""

    keywords: tuple[str, ...] = ()
    """Every import holds one of these."""
    modifiers: tuple[str, ...] = ()
    """The other words that it may hold, besides what it imports."""
    aliases: tuple[str, ...] = ()
    """Regular expressions that find where an import gives something the name `NAME`."""


class Modules(Struct, frozen=True, forbid_unknown_fields=True):
    """How an import names a file."""

    family: str = ""
    """Languages of one family can use each other's symbols. Defaults to the language's name."""
    separator: str = "/"
    index: tuple[str, ...] = ()
    """Stems of the files that stand for their folder."""
    parents: dict[str, int] = {}
    """Leading parts of a module's name that count from the present module, and how far up."""
    roots: tuple[str, ...] = ()
    """Leading parts of a module's name that stand for the project's root."""
    source_folder: str | None = None
    """The folder that `roots` stand for, where a file lies under one of this name."""
    standard: tuple[str, ...] = ()
    """Leading parts of the names of the standard library's modules."""
    mapped: tuple[str, ...] = ()
    """Prefixes of module names that a build tool may map to any folder."""
    default_export: str | None = None
    """The name under which an import takes a module's default export."""
    returns_table: bool = False
    """A module is the table that its file returns, so `text.slug` may mean `M.slug` in `text.lua`."""
    used_as: dict[str, str] = {}
    """How uses spell the first part of a definition's path: `var.size` for `variable.size`."""
    package: Literal["file", "folder", "namespace", "global"] = "file"
    """How far a top-level name is seen without an import."""


class Language(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    module: str
    """The Python package that holds the grammar. Empty for a language that is read without one."""
    extensions: tuple[str, ...]
    filenames: tuple[str, ...] = ()
    """One with a `*` counts only for a file that has no known extension."""
    whole_files: tuple[str, ...] = ()
    """Patterns for the names of files that tools write. They are in no language, and so stay one node."""
    most_bytes: int | None = None
    """A larger file is data rather than configuration, and stays one node."""
    function: str = "language"
    since: int = 1
    """The first fingerprint scheme that has this language."""
    scheme: int = FINGERPRINT_VERSION
    """The scheme that these settings are for. No file sets it."""
    comment_marks: tuple[str, ...] = ()
    """Regular expressions for what opens a line of a comment, and is no part of its text."""
    comment_ends: str = ""
    """The characters that close a comment."""
    inherits: tuple[str, ...] = ()
    """Other folders, whose settings are the defaults here and whose queries follow this one's."""
    sections: bool = False
    """Symbols run from one heading to the next."""
    code_fences: bool = False
    """Lines of backticks or tildes enclose code."""
    optional_semicolons: bool = False
    macros: tuple[str, ...] = ()
    """Patterns whose first group is a macro to hide from the grammar. Valid code in such a language often
    does not parse, so only unbalanced brackets make a symbol broken."""
    incremental: bool = True
    """The grammar gives the same tree when it starts from an earlier one."""
    most_indents: int | None = None
    """The depths of indentation in one file that the grammar is sure to survive."""
    too_deep: str = ""
    """A regular expression for a line that may be nested deeply enough to crash the grammar."""
    selves: tuple[str, ...] = ()
    """Names for the present object or class."""
    constructors: tuple[str, ...] = ()
    """Names of the methods that make an object, besides the class's own name."""
    implied_modifiers: dict[str, tuple[str, ...]] = {}
    """By kind of symbol, the modifiers that change nothing when they are added or dropped."""
    counts_arguments: bool = False
    """A call with too few or too many arguments is an error."""
    implicit_self: bool = False
    """A bare name can mean a member."""
    directives: tuple[str, ...] = ()
    """Regular expressions for the parts of comments that a compiler or framework acts on: `//go:embed`."""
    file_directives: tuple[str, ...] = ()
    """The same, for those that govern the whole file: `//go:build`."""
    calls: tuple[Call, ...] = ()
    call_blocks: CallBlocks = CallBlocks()
    routes_in_function: str = ""
    """A regular expression. Only a function whose text has a match is searched for routes."""
    route_decorator: str = ""
    """A regular expression for what makes a function a route, where the first route that fits answers."""
    nodes: Nodes = Nodes()
    strings: Strings = Strings()
    data: Data = Data()
    words: Words = Words()
    commands: Commands | None = None
    restructured: Restructured | None = None
    embedding: Embedding | None = None
    patches: tuple[Patch, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    lexing: Lexing = Lexing()
    lines: LineStarts = LineStarts()
    imports: Imports = Imports()
    modules: Modules = msgspec.field(default_factory=Modules)

    def query(self, name: str) -> str:
        paths = (_folder() / each / f"{name}.scm" for each in _lineage(self.name))
        texts = (path.read_text(encoding="utf-8") for path in paths if path.exists())
        return "".join(_for_scheme(text, self.scheme) for text in texts)


def _for_scheme(query: str, scheme: int) -> str:
    """A query without the sections that are for other schemes."""
    common, *rest = _SECTION.split(query)
    sections = zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    return common + "".join(
        text for word, number, text in sections if not word or (scheme >= int(number)) == (word == "Since")
    )


def language_of(path: str, scheme: int = FINGERPRINT_VERSION) -> Language | None:
    name, known = path.rpartition("/")[2].lower(), _by_file_name()
    listed = name if name in known else name[name.rfind(".") :]
    if listed not in known:
        listed = next((each for pattern, each in _patterns() if pattern.match(name)), "")
    found = _language_for(listed, scheme) if listed else None
    return None if found and found.whole_files and _any_name(found.whole_files).match(name) else found


def is_data(path: str) -> bool:
    """Whether it is a file of keys and values, which uses no names and defines none for code."""
    language = language_of(path)
    return language is not None and bool(language.data.pairs)


@cache
def languages(scheme: int = FINGERPRINT_VERSION) -> dict[str, Language]:
    """By name. A folder that is only there to be inherited names no files."""
    found = (language_named(name, scheme) for name in sorted(set(_by_file_name().values())))
    return {each.name: each for each in found if each.since <= scheme}


@cache
def language_named(name: str, scheme: int) -> Language:
    settings: dict[str, Any] = {"name": name, "scheme": scheme}
    for each in ("_default", *reversed(_lineage(name))):
        settings |= _table(each, scheme)
    return msgspec.convert(settings, Language)


def _table(name: str, scheme: int) -> dict[str, Any]:
    """`[before.2]` has the values that schemes before 2 used, where today's differ."""
    table = dict(_settings(name))
    for number, earlier in sorted(table.pop("before", {}).items(), key=lambda each: -int(each[0])):
        for key, value in earlier.items() if scheme < int(number) else ():
            table[key] = table.get(key, {}) | value if isinstance(value, dict) else value
    return table


def _lineage(name: str) -> list[str]:
    return [name, *(each for parent in _settings(name).get("inherits", ()) for each in _lineage(parent))]


@cache
def _settings(name: str) -> dict[str, Any]:
    return tomllib.loads((_folder() / name / "language.toml").read_text(encoding="utf-8"))


@cache
def _by_file_name() -> dict[str, str]:
    """The folder for each extension and file name. Reading all settings would add 30 ms to every start."""
    found: dict[str, str] = {}
    for path in sorted(_folder().glob("*/language.toml")):
        head = path.read_text(encoding="utf-8").partition("\n[")[0]
        for names in tomllib.loads("\n".join(_FILE_NAMES.findall(head))).values():
            found |= {name.lower(): path.parent.name for name in names}
    return found


@cache
def _language_for(listed: str, scheme: int) -> Language | None:
    """An earlier scheme may lack the language, or this one of its extensions and file names."""
    found = language_named(_by_file_name()[listed], scheme)
    is_known = found.since <= scheme and listed in map(str.lower, (*found.extensions, *found.filenames))
    return found if is_known else None


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    return [(_any_name((name,)), name) for name in _by_file_name() if "*" in name]


@cache
def _any_name(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)), re.I)


@cache
def _folder() -> Path:
    package = Path(__file__).parents[2]
    shipped = package / "_grammars"
    return shipped if shipped.is_dir() else package.parent / "grammars"
