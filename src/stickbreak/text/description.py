"""An account of a preparation, for checking it before anything is fitted."""

from typing import Any

import numpy as np
from scipy import sparse

from stickbreak.arrays import Flags
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.corpus import Corpus, offsets
from stickbreak.text.duplicates import repeats
from stickbreak.text.preparation import Preparation
from stickbreak.text.pruning import Removed
from stickbreak.text_store import Texts

_EXAMPLES = 10
_SHOWN_CHARACTERS = 300


def describe(
    preparation: Preparation,
    corpus: Corpus,
    removed: Removed,
    texts: Texts | BagsOfWords,
    n: int = 3,
) -> dict[str, Any]:
    """Return plain values: what `learn_preparation` kept and removed, and `n` of the documents.

    Each kind of word has its number of `words` and `tokens`, and its `commonest` examples.
    """
    tokens = preparation.tokenise(texts)
    uses = tokens.occurrences()

    def account(chosen: Flags) -> dict[str, Any]:
        words = np.flatnonzero(chosen)
        commonest = words[np.argsort(-uses[words], kind="stable")[:_EXAMPLES]]
        return {
            "words": len(words),
            "tokens": int(uses[words].sum()),
            "commonest": [tokens.spellings[word] for word in commonest],
        }

    kept = tokens.among(set(preparation.vocabulary))
    function = tokens.among(set(preparation.function_words)) & ~kept
    stop = tokens.among(set(preparation.stop_words)) & ~kept & ~function
    common = tokens.among(set(preparation.too_common))
    phrase = tokens.among({pair.replace(" ", "_") for pair in preparation.phrases})
    rows = np.flatnonzero(corpus.row_lengths)
    return {
        "language": preparation.language,
        "documents": corpus.n_rows,
        "documents_without_words": corpus.n_rows - len(rows),
        "repeated_documents": int(repeats(texts)[0].sum()),
        "passages": len(corpus.passage_lengths),
        "tokens_read": removed.tokens_read,
        "min_count": removed.min_count,
        "max_share": removed.max_share,
        "kept": account(kept),
        "phrases": account(phrase & kept),
        "removed": {
            "function words": account(function),
            "stop words": account(stop),
            "rare words": account(~(kept | function | stop | common)),
            "common words": account(common),
        },
        "examples": [
            _example(preparation, texts, int(part[0]))
            for part in (np.array_split(rows, min(n, len(rows))) if n > 0 and len(rows) else [])
        ],
    }


def _example(preparation: Preparation, texts: Texts | BagsOfWords, row: int) -> dict[str, Any]:
    """Return the start of a document, and the words that are kept of it."""
    if isinstance(texts, BagsOfWords):
        text, located = _written_out(preparation, texts, row)
    else:
        text, located = texts[row], preparation.locate(texts[row])
    shown = [place for place in located if place[0] < _SHOWN_CHARACTERS] or located[:1]
    end = max(_SHOWN_CHARACTERS, shown[-1][1])
    return {
        "row": row,
        "text": " ".join(text[:end].split()) + "…" * (len(text) > end),
        "words": [preparation.vocabulary[word] for _, _, word in shown],
    }


def _written_out(
    preparation: Preparation, bags: BagsOfWords, row: int
) -> tuple[str, list[tuple[int, int, int]]]:
    """Return a bag as a text to show, and what `Preparation.locate` would give for that."""
    entries = bags.entries(row)
    columns = bags.counts.indices[entries].repeat(bags.counts.data[entries])
    words = [bags.words[column] for column in columns.tolist()]
    one_word_each = sparse.eye_array(len(words), dtype=np.int64, format="csr")
    corpus = preparation.encode(BagsOfWords(one_word_each, words))
    starts = offsets(np.array([len(word) + 1 for word in words]))
    kept = np.flatnonzero(corpus.row_lengths)
    places = starts[kept].tolist(), (starts[kept + 1] - 1).tolist(), corpus.words.tolist()
    return " ".join(words), list(zip(*places, strict=True))
