"""Topics: several in each document, by the HDP or by LDA."""

from pathlib import Path

import numpy as np
import pandas as pd

from stickbreak import validation
from stickbreak.analysis import describing, folder, options, rows
from stickbreak.analysis.base import Analysis
from stickbreak.analysis.job import Job
from stickbreak.analysis.narrator import Narrator
from stickbreak.analysis.reading import prepare_text
from stickbreak.analysis.seeds import Seeds, read_seeds, seed_columns
from stickbreak.arrays import CountMatrix, Ints
from stickbreak.corpus import Corpus
from stickbreak.errors import InputError
from stickbreak.inference.token_state import MAX_TOPICS
from stickbreak.models.hdp import HDP
from stickbreak.models.lda import LDA
from stickbreak.models.topic_model import TopicModel
from stickbreak.sources import Source, read_documents

PASSAGE_WORDS = 300
DETAIL = {"coarse": 0.8, "normal": 0.2, "fine": 0.05}  # The HDP's topic_word_prior.


class TopicAnalysis(Analysis[TopicModel]):
    """The topics of a collection. `sb.topics` makes one, and `sb.load` opens a saved one."""

    kind = "topic"

    @property
    def topics(self) -> pd.DataFrame:
        """One row a topic, largest first, as in topics.csv."""
        words = describing.spelled(self._ranked(), self.vocabulary, describing.LISTED_WORDS)
        model = self.model
        stability = {} if model.stability_ is None else {"stability": model.stability_}
        return describing.components_table(
            self._names, model.weights_, model._major(), words=words, **stability
        )

    @property
    def words(self) -> pd.DataFrame:
        """Each topic's likeliest words, as in words.csv."""
        return describing.words_table(self._ranked(), self.model.topic_word_, self.vocabulary)

    def _ranked(self) -> list[Ints]:
        # Without the prior, a tiny topic lists only the words that it really holds.
        counts = self.model.components_ - self.model.topic_word_prior_
        return describing.top_words(counts, describing.SAVED_WORDS)

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"topics": self.topics, "words": self.words}

    def _default_names(self) -> list[str]:
        return describing.spelled(self._ranked(), self.vocabulary, describing.NAME_WORDS)

    @staticmethod
    def _model_input(corpus: Corpus) -> CountMatrix:
        return validation.word_counts(corpus.counts())

    def _answers(self, corpus: Corpus) -> pd.DataFrame:
        status = rows.text_status(corpus)
        ok = status["status"].to_numpy() == "ok"
        by_passage, log_fits = self.model._explain(self._model_input(corpus))
        by_passage *= corpus.passage_lengths[:, None]
        shares = corpus.sum_by_row(by_passage) / np.where(ok, corpus.row_lengths, np.nan)[:, None]
        columns = [f"topic_{topic}" for topic in range(self.model.n_components_)]
        by_topic = pd.DataFrame(shares.round(rows.DECIMALS), columns=columns)
        return pd.concat(
            [
                status,
                rows.choices(self.kind, shares, ok),
                self._novelty(corpus, log_fits),
                by_topic,
            ],
            axis=1,
        )


def topics(
    source: Source,
    *,
    k: int | None = None,
    detail: str | float | None = None,
    method: str | None = None,
    max_components: int | None = None,
    seed_words: Seeds | None = None,
    chains: int = 1,
    text: str | None = None,
    id: str | None = None,
    language: str = "english",
    encoding: str | None = None,
    min_count: int | None = None,
    max_share: float | None = None,
    seed: int = options.DEFAULT_SEED,
    jobs: int | None = None,
    sweeps: int | None = None,
    max_time: float | None = None,
    output: folder.PathLike | None = None,
    force: bool = False,
    quiet: bool = False,
) -> TopicAnalysis:
    """Find the topics of a file, a folder of text files, a DataFrame or some strings.

    Without `k` the HDP finds their number; with it, LDA finds that many. Each keyword is the
    option of the same name of `stickbreak topics`. With `output`, the fit keeps checkpoints in
    that folder and is saved there.
    """
    model = _choose_model(k, detail, method, max_components)
    seeds = {} if seed_words is None else read_seeds(seed_words)
    model.set_params(
        n_chains=validation.whole_number("--chains", chains, most=100),
        random_state=options.random_state(seed),
        **options.run_parameters(sweeps, max_time, jobs),
    )
    output = None if output is None else Path(output)
    if output:
        folder.check_output(output, force)
    narrator = Narrator(quiet)
    prepared = prepare_text(
        read_documents(source, text=text, id=id, encoding=encoding),
        narrator,
        language=language,
        min_count=min_count,
        max_share=max_share,
        passage_words=PASSAGE_WORDS,
    )
    model.set_params(seed_words=seed_columns(seeds, prepared.preparation) or None)
    job = Job(TopicAnalysis.kind, model, *prepared, names=list(seeds))
    return TopicAnalysis._from_job(job, output, narrator)


def _choose_model(
    k: int | None, detail: str | float | None, method: str | None, max_components: int | None
) -> TopicModel:
    if k is not None:
        if detail is not None or max_components is not None:
            raise InputError("-k fixes the number of topics; drop --detail and --max-components.")
        method = validation.one_of("With -k, --method", method or "gibbs", ("gibbs",))
        return LDA(validation.whole_number("-k", k, most=MAX_TOPICS), method=method)
    if max_components is not None:
        validation.whole_number("--max-components", max_components, most=MAX_TOPICS)
    return HDP(
        topic_word_prior=options.detail("normal" if detail is None else detail, DETAIL),
        method=validation.one_of(
            "Without -k, --method", method or "direct", ("direct", "franchise")
        ),
        max_components=max_components,
    )
