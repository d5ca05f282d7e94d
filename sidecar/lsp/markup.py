"""People's text in Markdown. A note may come with a clone, so it can load no image and run no command."""

import re

from sidecar.text.markdown import code_span, fenced

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_FENCE = re.compile(r"(\s*)(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#-]*)")
_KEPT = re.compile(
    r"(?P<code>(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`))"
    r"|(?<![\w`])(?P<dunder>__\w+__)(?![\w`])"
    r"|(?<!!)\[(?P<label>[^\[\]`<\\]+)\]\((?P<address>https?://[^\s()<>`\\]+)\)"
    r"|<?(?P<url>https?://[^\s<>`\[\]\\]*[^\s<>`\[\]\\.,;:!?)'\"*])>?"
)
# As few escapes as will do: Neovim and Emacs show them.
_ACTIVE = r"\\(?=\W|_|$)|`|<(?=[^\s=])|<$|\](?=[(:])|!$|&(?=#?\w+;)|~(?=~)|(?<=~)~|\$(?=\()"
_IN_PROSE = re.compile(_ACTIVE)
_IN_LITERAL = re.compile(rf"{_ACTIVE}|\*|\b_|(?<=\b_)_")
_HEADING = re.compile(r"^([\s>*+-]*)#(?=#{0,5}(\s|$))")
_RULE = re.compile(r"^([\s>]*)([-=:|_*])(?=[-=:|_*\s]*$)")
_BARE_ADDRESS = re.compile(r"(www\.|://)\S*$")


def one_line(text: str, limit: int = 200) -> str:
    return shortened(" ".join(visible(text[: limit * 4]).split()), limit)


def visible(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    return (cut.rpartition(" ")[0] if " " in cut[limit // 2 :] else cut).rstrip(" ,;:.") + "…"


class Plain:
    """For editors whose hovers are plain text."""

    rule = "\n\n―――\n\n"

    def literal(self, text: str) -> str:
        """One line whose only markup is code in backticks: a title, a name, a commit's summary."""
        return one_line(text, 400)

    def prose(self, text: str) -> str:
        return visible(text).strip()

    def strong(self, marked: str) -> str:
        return marked

    def faint(self, marked: str) -> str:
        return marked

    def code(self, text: str) -> str:
        return one_line(text)

    def link(self, label: str, address: str) -> str:
        """To an address of Sidecar's own making."""
        return one_line(label)


class Markdown(Plain):
    rule = "\n\n---\n\n"

    def literal(self, text: str) -> str:
        return _line(super().literal(text), _IN_LITERAL)

    def prose(self, text: str) -> str:
        """Emphasis, lists, code and web links work. Images, HTML and other links are shown as typed."""
        blocks, lines = [], iter(super().prose(text).split("\n"))
        for line in lines:
            if not (opening := _FENCE.match(line)):
                blocks.append(_line(line, _IN_PROSE))
                continue
            indent, fence, language = opening.groups()
            inside = []
            for each in lines:
                if each.strip().startswith(fence) and not each.strip().strip(fence[0]):
                    break
                inside.append(each.removeprefix(indent))
            blocks.append(fenced("\n".join(inside), language))
        return "\n".join(blocks)

    def strong(self, marked: str) -> str:
        return f"**{marked}**"

    def faint(self, marked: str) -> str:
        return f"*{marked}*"

    def code(self, text: str) -> str:
        return code_span(one_line(text))

    def link(self, label: str, address: str) -> str:
        return f"[{self.code(label)}]({address})"


def _line(line: str, active: re.Pattern[str]) -> str:
    """Whatever is kept is written anew, so that no renderer can read it another way than this does."""
    result, done = "", 0
    for kept in _KEPT.finditer(line):
        result += active.sub(r"\\\g<0>", line[done : kept.start()])
        if code := kept["code"] or (kept["dunder"] and f"`{kept['dunder']}`"):
            result += (" " if _BARE_ADDRESS.search(result[-200:]) else "") + code
        else:
            result += f"<{kept['url']}>" if kept["url"] else f"[{kept['label']}]({kept['address']})"
        done = kept.end()
    result += active.sub(r"\\\g<0>", line[done:])
    return _RULE.sub(r"\1\\\2", _HEADING.sub(r"\1\\#", result))
