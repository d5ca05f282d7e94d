"""Divides a definition's tokens into its signature and its body."""

from tree_sitter import Node

from sidecar.syntax.fingerprint.hashes import CLOSE, OPEN, OWN_NAME, TEXT
from sidecar.syntax.fingerprint.tokens import Tokens, without_own_name
from sidecar.syntax.language.grammar import Grammar
from sidecar.syntax.outline.definitions import Definition


def split(
    definition: Definition,
    tokens: Tokens,
    first_part: Node | None,
    name: str,
    path: str,
    kind: str,
    source: bytes,
    grammar: Grammar,
) -> tuple[list[bytes], list[bytes]]:
    """The tokens of the signature and of the body, without the symbol's name."""
    code, spans, language = tokens.code, tokens.spans, grammar.language
    start, end, signature, body = 0, len(code), [], []
    if first_part is not None:
        signature = code[: spans.get(first_part.id, (0, 0))[0]]
        start, end = spans.get(definition.captures["part"][0].id, (0, 0))
    if stretch := definition.stretch:
        shared, start, until = (
            spans.get(each.id, (0, 0))[1] if each else 0
            for each in (stretch.shared, stretch.after, stretch.until)
        )
        # How many groups open at the start depends on the length of the chain.
        signature, end = [token for token in code[:shared] if token != OPEN], until or end
    cuts = [(spans[each.id], True) for each in definition.captures.get("body", ()) if each.id in spans]
    members = definition.one("members") or definition.one("suite")
    if not cuts and members is not None and members.id in spans:
        cuts.append((spans[members.id], True))
    cuts += [
        (spans[each.id], False)
        for each in (
            definition.name if definition.label is None else definition.one("label"),
            definition.one("scope"),
        )
        if each and each.id in spans
    ]
    own_words = {*path.encode().split(b"."), TEXT + name.encode()}
    for (cut_start, cut_end), is_body in sorted(cuts):
        if cut_start >= start:
            signature += code[start:cut_start]
            if is_body:
                body += code[cut_start:cut_end]
            elif definition.label is not None:
                signature.append(OWN_NAME)
            else:
                signature += [OWN_NAME if token in own_words else token for token in code[cut_start:cut_end]]
            start = cut_end
    signature += code[start:end]
    # Grouping and terminators around the body say nothing about the signature.
    while signature and signature[-1] in (b";", b",", b"=", CLOSE):
        signature.pop()

    own = name.encode()
    if definition.label is None and (own in body or own in signature):
        selves = grammar.selves | {
            source[slice(*each.byte_range)] for each in definition.captures.get("self", ())
        }
        bare = kind not in ("method", "field") or language.implicit_self
        called = kind in ("function", "method")
        only_calls = called and (language.implicit_self or own in signature)
        body = without_own_name(body, own, selves, bare=bare, only_calls=only_calls)
        if not called:
            signature = without_own_name(signature, own, selves, bare=bare, only_calls=False)
    return signature, body
