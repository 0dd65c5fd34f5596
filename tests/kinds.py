"""One small fit of every kind that the commands can make."""

from collections.abc import Callable
from typing import NamedTuple

from generated import embedded, mixed, points, texts

import stickbreak as sb


class Kind(NamedTuple):
    command: str
    options: dict
    make: Callable = texts
    embeds: bool = False

    def beside(self, table):
        return {"embeddings": embedded(table)} if self.embeds else {}

    def fit(self, table, **more):
        return getattr(sb, self.command)(table, **self.options | self.beside(table) | more)

    def unseen(self):
        return self.make(["space"] if self.make is texts else ["far"], seed=1)


COLUMNS, LABEL = {"columns": "x,y"}, {"label": "subject"}
MIXED = {"columns": "x,y,visits,rating,plan"}
KINDS = {
    "hdp": Kind("topics", {}),
    "sparse": Kind("topics", {"kernel": "sparse"}),
    "weighted": Kind(
        "topics", {"common_words": "discount", "max_share": 1, "passages": "sentence"}
    ),
    "lda": Kind("topics", {"k": 3}),
    "variational": Kind("topics", {"k": 3, "method": "variational", "chains": 4}),
    "online": Kind("topics", {"k": 3, "method": "online", "chains": 4}),
    "dp_text": Kind("cluster", {}),
    "bigrams": Kind("cluster", {"k": 3, "order": 2, "hard": True}),
    "dp_numbers": Kind("cluster", COLUMNS, points),
    "gaussians": Kind("cluster", COLUMNS | {"k": 3}, points),
    "table": Kind("cluster", MIXED, mixed),
    "embeddings": Kind("cluster", {"dimensions": 3}, embeds=True),
    "meaning": Kind("cluster", {}, embeds=True),
    "embedded_classes": Kind("classify", LABEL | {"sweeps": 8, "folds": 2}, embeds=True),
    "text_classes": Kind("classify", LABEL | {"k": 2}),
    "table_classes": Kind("classify", LABEL | MIXED | {"sweeps": 20}, mixed),
    "number_classes": Kind("classify", LABEL | COLUMNS | {"sweeps": 20}, points),
}
