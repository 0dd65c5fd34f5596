"""A model whose topics and document prior are exactly as given."""

import numpy as np
from scipy import sparse

import stickbreak as sb

PRIOR = [0.4, 0.15, 1.3]
TOPICS = [[0.6, 0.25, 0.1, 0.04, 0.01], [0.02, 0.08, 0.7, 0.15, 0.05], [0.1, 0.05, 0.05, 0.3, 0.5]]


def frozen(prior=PRIOR, topics=TOPICS):
    model = sb.LDA(len(prior), n_jobs=1)
    model.doc_topic_prior_, model.topic_word_prior_ = np.array(prior), 0.05
    model._set_components(sparse.csr_array(np.array(topics)), np.ones(len(prior)), 1)
    model._smoothed = np.array(topics)
    return model
