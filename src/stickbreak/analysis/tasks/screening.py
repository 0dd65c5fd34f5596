"""What quick pilot fits settle about some texts first: passages, structure and word weights."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, cast

import numpy as np

from stickbreak import validation
from stickbreak.analysis.data.reading import Intake, read_text
from stickbreak.analysis.data.source import Reader
from stickbreak.analysis.data.text import Text
from stickbreak.analysis.model_file import ModelFile
from stickbreak.analysis.options import CleaningOptions, LearnOptions, Options
from stickbreak.analysis.workspace import Workspace
from stickbreak.arrays import CountMatrix
from stickbreak.bags_of_words import BagsOfWords
from stickbreak.corpus import Corpus, sampled
from stickbreak.errors import InputError, StickbreakWarning
from stickbreak.fitted.items import as_counts
from stickbreak.inference.held_out.structure import Structure, find_structure
from stickbreak.inference.held_out.weighing import weigh
from stickbreak.inference.topics.pilot import Pilot
from stickbreak.parallel.threads import Threads
from stickbreak.report.methods import structure_doubt
from stickbreak.sources import Documents
from stickbreak.text import learn_preparation
from stickbreak.text.prose.passages import Passages
from stickbreak.text.prose.residue import repair
from stickbreak.text.weights import word_weights
from stickbreak.text_store import Texts

USUAL_PASSAGES = Passages("long", 300)
_NAMED_PASSAGES = {
    "auto": None,
    "whole": Passages(),
    "long": USUAL_PASSAGES,
    "sentence": Passages("sentence"),
    "paragraph": Passages("paragraph"),
}
_CUTS = {
    "long": "whole documents",
    "words": "runs of about {} words",
    "sentence": "sentences",
    "paragraph": "paragraphs",
}

_PROBED_CHARACTERS, _CHARACTERS_A_ROW = 300_000, 4000
_SENTENCE_TOPICS, _LEAST_NEIGHBOURS = 20, 100
_LEAST_CORRELATION = 0.13  # Reviews have under 0.1; news, speeches and postings 0.15 to 0.5.

_PILOT_TOKENS, _WEIGHING_TOPICS = 1_500_000, 40
_WEIGHED_ROWS = 4000
_LEAST_PASSAGES = 50
_LITTLE = 0.1  # Unless this share of the tokens weighs this or less, weights would only add noise.
_LEAST_LENGTH = 20  # Tokens. A shorter passage has none to spare.


def _passages(name: str, value: Any) -> Passages | None:
    typed = str(value).strip().lower()
    if typed.removesuffix("s") in _NAMED_PASSAGES:
        return _NAMED_PASSAGES[typed.removesuffix("s")]
    if not (typed.isdecimal() and len(typed) < 10 and int(typed) > 0):
        names = ", ".join(_NAMED_PASSAGES)
        raise InputError(f"{name} must be {names} or a number of words, not {value!r}.")
    return Passages("words", int(typed))


def _common_words(name: str, value: Any) -> str:
    return validation.one_of(name, str(value).strip().lower(), ("auto", "discount", "keep"))


@dataclass(frozen=True)
class PassageOptions(Options):
    passages: Annotated[Passages | None, _passages] = None  # None leaves it to the data.
    common_words: Annotated[str, _common_words] = "auto"


@dataclass(frozen=True, kw_only=True)
class TopicTextOptions(LearnOptions):
    cleaning: CleaningOptions
    cutting: PassageOptions


def read_for_topics(command: str, reader: Reader, options: TopicTextOptions) -> Intake:
    documents, work = reader.documents(), reader.work
    passages, reason = _chosen_passages(documents, options, work.threads)
    rules = options.cleaning.rules() | {
        "passage_unit": passages.unit,
        "passage_words": passages.words,
    }
    intake = read_text(command, reader, options, documents, **rules)
    corpus = intake.batch.distinct().corpus
    cut = _CUTS[passages.unit].format(passages.words)
    if (n := len(corpus.passage_lengths)) > corpus.n_rows and passages.unit == "long":
        cut += f", with long ones cut into runs of about {passages.words} words"
    work.say(f"Passages: {cut}{f' ({n:,} in all)' * (n > corpus.n_rows)}, {reason}.")
    intake = with_structure(intake.noting(passage_cut=cut, passage_reason=reason), work)
    return _with_weights(intake, options.cutting.common_words, work)


def with_structure(intake: Intake, work: Workspace) -> Intake:
    counts = _pilot_counts(intake.batch.distinct().corpus)
    return intake.noting(structure=find_structure(counts, work.threads).value)


def with_weighing(intake: Intake, work: Workspace) -> Intake:
    """Note how far a mixture should go by the words of embedded texts, and by their vectors."""
    batch = intake.batch.distinct()
    rows = np.flatnonzero(batch.usable)
    rows = rows[sampled(np.ones(len(rows), np.int64), _WEIGHED_ROWS)]
    counts = as_counts(batch.corpus.take(rows))
    signal, use_words, structure, are_unrelated = weigh(
        counts, batch.values[rows], intake.structure
    )
    if not signal:
        work.say("The vectors look like noise, so the clusters rest on the words alone.")
    elif not use_words:
        work.say("The words show no subjects, so the clusters rest on the vectors alone.")
    facts = {"signal": signal, "use_words": use_words, "unrelated_vectors": are_unrelated}
    return intake.noting(**facts, structure=structure and structure.value)


def structure_doubts(file: ModelFile) -> Iterator[str]:
    if doubt := structure_doubt(file.provenance.to_json(), file.task.kind, len(file.names)):
        yield doubt


def mean_length(corpus: Corpus) -> float:
    """The tokens of a passage that has any."""
    return len(corpus.words) / int(np.count_nonzero(corpus.passage_lengths))


def _pilot_counts(corpus: Corpus) -> CountMatrix:
    return validation.word_counts(corpus.counts()[sampled(corpus.passage_lengths, _PILOT_TOKENS)])


def _chosen_passages(
    documents: Documents, options: TopicTextOptions, threads: Threads
) -> tuple[Passages, str]:
    texts, asked = documents.texts, options.cutting.passages
    if isinstance(texts, BagsOfWords):
        if asked not in (None, Passages()):
            raise InputError("A bag of words has no word order to cut it by; drop --passages.")
        return Passages(), "because a bag of words has no order"
    if asked is not None:
        return asked, "as asked"
    if documents.tokenised:
        return USUAL_PASSAGES, "because they are tokenised"
    sentences = _sampled_sentences(texts, options)
    if sentences is None:
        return USUAL_PASSAGES, "because they have few sentences"
    counts, rows = sentences
    shares = Pilot.fit(counts, _SENTENCE_TOPICS, threads).shares(counts, threads)
    shares -= shares.mean(axis=0)
    covariance = (shares[:-1] * shares[1:])[rows[:-1] == rows[1:]].mean()
    correlation = covariance / max(np.square(shares).mean(), 1e-12)
    measured = f"(neighbouring sentences correlate at {correlation:z.2f})"
    if correlation >= _LEAST_CORRELATION:
        return USUAL_PASSAGES, f"because a subject lasts for several sentences {measured}"
    if find_structure(counts, threads) is not Structure.FOUND:
        return USUAL_PASSAGES, "because single sentences show no subjects"
    return Passages("sentence"), f"because the subject changes with each {measured}"


def _sampled_sentences(
    texts: Texts, options: TopicTextOptions
) -> tuple[CountMatrix, np.ndarray] | None:
    """Return the sentences of some texts and their rows, unless too few have a neighbour."""
    sample, size = [], 0
    for row in map(int, np.random.default_rng(0).permutation(len(texts))):
        sample.append(repair(texts[row][:_CHARACTERS_A_ROW]))
        if (size := size + len(sample[-1]) + 1) > _PROBED_CHARACTERS:
            break
    rules: dict[str, Any] = {
        "language": options.preparing.language,
        "remove_boilerplate": not options.cleaning.keep_boilerplate,
    }
    try:
        with warnings.catch_warnings(action="ignore", category=StickbreakWarning):
            corpus = learn_preparation(
                list(dict.fromkeys(sample)), passage_unit="sentence", **rules
            )[1]
    except InputError:  # Whatever is amiss, reading all of the texts will say so.
        return None
    rows = corpus.passage_rows[worded := np.flatnonzero(corpus.passage_lengths)]
    if np.count_nonzero(rows[:-1] == rows[1:]) < max(_LEAST_NEIGHBOURS, len(set(rows)) / 2):
        return None
    return validation.word_counts(as_counts(corpus)[worded]), rows


def _with_weights(intake: Intake, choice: str, work: Workspace) -> Intake:
    corpus = intake.batch.distinct().corpus
    would_help = (
        intake.structure is Structure.FOUND
        and np.count_nonzero(corpus.passage_lengths) >= _LEAST_PASSAGES
        and mean_length(corpus) >= _LEAST_LENGTH
    )
    if choice == "keep" or (choice == "auto" and not would_help):
        return intake
    counts = _pilot_counts(corpus)
    shares = Pilot.fit(counts, _WEIGHING_TOPICS, work.threads).shares(counts, work.threads)
    weights, uses = word_weights(counts, shares), counts.sum(axis=0)
    saying_little = np.average(weights <= _LITTLE, weights=uses)
    if weights.min() == 1 or (choice == "auto" and saying_little < _LITTLE):
        return intake
    left = float(np.average(weights, weights=uses))
    commonest = np.argsort(uses * (weights - 1), kind="stable")[: min(5, (weights < 1).sum())]
    examples = [intake.data.vocabulary[word] for word in commonest]
    work.say(
        f"Words that say little, such as {', '.join(examples)}, count for less, which leaves "
        f"{left:.0%} of the tokens; --common-words keep counts all alike."
    )
    intake = intake._replace(data=replace(cast(Text, intake.data), word_weights=weights))
    return intake.noting(weighted_share=round(left, 4), discounted_words=examples)
