"""Cuts a text into the sentences and passages that are compared with a claim."""

import re

# 140 Chinese characters or about 70 words: a whole post, more often than not.
PASSAGE_BYTES = 420
STATEMENT_BYTES, ENDING_BYTES = 30, 150

_SENTENCE = re.compile(r".+?(?:[。！？；!?】\n]+[”」\"]?|\.(?=\s)|$)\s*", re.DOTALL)
_PART = re.compile(r"[ -~]{1,400}(?<= )|.{1,100}(?<=[，, ])|.{1,100}", re.DOTALL)


def sentences_of(text: str) -> list[str]:
    """Joined, they are the text. One that is longer than a passage is cut."""
    return [
        part
        for sentence in _SENTENCE.findall(text)
        for part in ([sentence] if _fits(sentence) else _PART.findall(sentence))
    ]


def passages_of(text: str) -> list[str]:
    """Runs of whole sentences."""
    passages = [""]
    for sentence in sentences_of(text):
        if _fits(passages[-1] + sentence):
            passages[-1] += sentence
        else:
            passages.append(sentence)
    return [passage.strip() for passage in passages if passage.strip()]


def statements_of(passage: str) -> list[str]:
    """Its sentences, each joined to the next until it is long enough to make a claim."""
    statements = [""]
    for sentence in sentences_of(passage):
        if len(statements[-1].encode()) < STATEMENT_BYTES:
            statements[-1] += sentence
        else:
            statements.append(sentence)
    return [statement.strip() for statement in statements]


def excerpt_of(text: str) -> list[str]:
    """Where people say what they think of a claim: the first passage, and the last words."""
    first, *rest = passages_of(text) or [""]
    ending = " ".join(rest[-2:]).encode()[-ENDING_BYTES:].decode(errors="ignore")
    return [first, ending] if rest else [first]


def _fits(text: str) -> bool:
    return len(text.encode()) <= PASSAGE_BYTES
