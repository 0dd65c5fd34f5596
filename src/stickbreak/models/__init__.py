"""The scikit-learn estimators. Each plans a fit for the driver, and holds a fitted model."""

HOMES = {  # Each estimator's module, which is imported only when it is needed.
    "DPGaussianMixture": "dp_gaussian",
    "DPMultinomialMixture": "dp_multinomial",
    "DPTableMixture": "dp_table",
    "GaussianMixture": "gaussian_mixture",
    "GenerativeClassifier": "classifier",
    "HDP": "hdp",
    "LDA": "lda",
    "NGramMixture": "ngram_mixture",
    "TopicMixture": "topic_mixture",
}
