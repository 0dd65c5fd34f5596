"""A model whose topics and document prior are exactly as given."""

import numpy as np
import pandas as pd
from scipy import sparse

import stickbreak as sb
from stickbreak.fitted.documents.topics import Topics
from stickbreak.fitted.history import History

PRIOR = [0.4, 0.15, 1.3]
TOPICS = [[0.6, 0.25, 0.1, 0.04, 0.01], [0.02, 0.08, 0.7, 0.15, 0.05], [0.1, 0.05, 0.05, 0.3, 0.5]]


def frozen(prior=PRIOR, topics=TOPICS):
    class GivenTopics(Topics):
        def word_probabilities(self, words):
            return np.array(topics)[:, words]

    model = sb.LDA(len(prior), n_jobs=1)
    model._adopt(
        GivenTopics(
            history=History({}, 0, None, pd.DataFrame()),
            word_counts=sparse.csr_array(np.array(topics)),
            sizes=np.ones(len(prior)),
            n_docs=1,
            doc_prior=np.array(prior),
            word_prior=0.05,
        )
    )
    return model
