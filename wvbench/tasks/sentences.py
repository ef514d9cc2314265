"""Sentence similarity: how well the cosines of pooled vectors follow people's ratings of sentence pairs."""

import unicodedata
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from wvbench.catalog.suite import Suite, option
from wvbench.core.lookup import Lookup, Origin
from wvbench.core.stats import Array
from wvbench.io.tables import Role
from wvbench.io.tables import Table as File
from wvbench.render import figures
from wvbench.tasks.dependence import clusters_by_shared_text
from wvbench.tasks.needs import Needs, numbered
from wvbench.tasks.scores import RELIABLE_COVERAGE, Metric, SuiteResult
from wvbench.tasks.similarity.outcomes import PairOutcomes
from wvbench.tasks.similarity.reading import SCORE, Pairs
from wvbench.tasks.similarity.scoring import cosines, summarise
from wvbench.tasks.similarity.task import Similarity
from wvbench.tasks.task import Heading, Mistakes, TaskOptions, limit_coverage
from wvbench.tasks.tokens import is_unsegmented_chinese, tokenizer

_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"  # inside Persian and Indic words


@dataclass(frozen=True)
class SentencePairs(Pairs):
    tokens: dict[str, list[str]]
    """Of each distinct sentence."""


class SentencePairOutcomes(PairOutcomes):
    """Its `words` are whole sentences."""

    def clusters(self) -> Array:
        return clusters_by_shared_text(np.tile(np.arange(len(self.human)), 2), self.pairs.ravel())

    def needs(self) -> None:  # type: ignore[override]
        """No single word decides whether a sentence is covered."""

    def rated_pairs(self) -> None:  # type: ignore[override]
        """A diagnosis tries its fixes on words."""

    def columns(self) -> dict[str, Any]:
        return {name.replace("word", "sentence"): column for name, column in super().columns().items()}


class SentenceSimilarity(Similarity):
    name = "sentence-similarity"
    roles = {
        "sentence1": Role("(sentence|sent|text|question|s)[1a]"),
        "sentence2": Role("(sentence|sent|text|question|s)[2b]"),
        "score": SCORE,
    }
    holds_words = False
    metrics = Similarity.metrics | {"token_coverage": Metric(label="token coverage")}
    Options = TaskOptions
    Outcomes = SentencePairOutcomes
    heading = Heading(
        "sentences", "Sentence pairs", "Human score against cosine. Point at a dot to read its pair."
    )

    def read(self, tables: list[File], suite: Suite) -> SentencePairs:
        pairs = super().read(tables, suite)
        texts = list(dict.fromkeys(chain(pairs.first, pairs.second)))
        if "tokenize" not in suite.model_fields_set and is_unsegmented_chinese(texts):
            advice = f"to cut it into words, pass {option('tokenize=jieba')}"
            tables[0].notices.append(f"{tables[0].origin}: holds Chinese without spaces; {advice}")
        tokens = (
            _words_of(texts) if suite.tokenize == "words" else map(tokenizer(suite.tokenize, texts), texts)
        )
        return SentencePairs(pairs.first, pairs.second, pairs.scores, dict(zip(texts, tokens, strict=True)))

    def content(self, data: Any) -> Any:
        return [*super().content(data), list(data.tokens.values())]

    def score(self, data: Any, lookup: Lookup, options: TaskOptions) -> SuiteResult:
        texts, pairs = numbered(chain(data.first, data.second))
        pairs = pairs.reshape(2, -1)
        found = lookup.find_texts(texts, [data.tokens[text] for text in texts])
        items = SentencePairOutcomes(
            words=texts,
            # Every sentence is pooled, so none is singled out as composed.
            sources=(found.covered * Origin.STORED).astype(np.uint8),
            pairs=pairs,
            human=data.scores,
            cosine=cosines(found.vectors, *pairs),
        )
        scores = summarise(items, lookup.protocol)
        if not lookup.reads_text:
            tokens = self.needs(data, scores, lookup)
            share = scores.metrics["token_coverage"] = tokens.coverage(tokens.available(lookup))
            if share < RELIABLE_COVERAGE <= scores.coverage:  # "the" alone would cover most sentences
                scores.notes.append(f"only {figures.share(share)} of the tokens have a vector")
                limit_coverage(scores, share)
        return scores

    def words(self, data: SentencePairs) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(data.tokens.values())))

    def texts(self, data: SentencePairs) -> list[str]:
        return list(data.tokens)

    def needs(self, data: SentencePairs, scores: SuiteResult, lookup: Lookup) -> Needs:
        """Missing words are counted by token."""
        words, tokens = numbered(chain.from_iterable(data.tokens.values()))
        return Needs(words, tokens[None])

    def mistakes(self, suite: str, scores: SuiteResult, count: int) -> Mistakes:
        table, records = super().mistakes(suite, scores, count)
        pairs: Any = records["disagreements"]
        rows = [[suite, *pair.words, *row[2:]] for pair, row in zip(pairs, table.rows, strict=False)]
        headers = ["suite", "sentence", "other sentence", *table.headers[2:]]
        return Mistakes(
            replace(table, title=f"Sentence {table.title.lower()}", headers=headers, rows=rows), records
        )


def _words_of(texts: list[str]) -> list[list[str]]:
    """Runs of letters and digits. Marks count as letters, or Indic words would break at their vowel signs."""
    texts = [unicodedata.normalize("NFC", text) for text in texts]
    chars = set("".join(texts)) - set(_JOINERS)
    spaces = {ord(char): " " for char in chars if unicodedata.category(char)[0] not in "LMN"}
    return [text.translate(spaces).split() for text in texts]
