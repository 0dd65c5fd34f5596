"""LDA's speed and the HDP's quality."""

import stickbreak as sb
from benchmarks import rivals
from benchmarks.scoring import npmi, perplexity
from stickbreak.weights import is_major


def sweep_speed(data, n_topics=100, sweeps=200):
    """200 sweeps of LDA on 20ng, 100 topics; document-completion perplexity of the last sample"""
    train, test = data.split("20ng")
    others = rivals.installed(rivals.tomotopy, rivals.topica, rivals.mallet)
    for threads in (1, 2):
        ours = None
        for tool in (rivals.stickbreak, *others):
            topics, seconds = tool(train, n_topics, sweeps, threads)
            ours = ours or seconds
            yield {
                "tool": tool.__name__,
                "threads": threads,
                "million tokens/s": f"{train.sum() * sweeps / seconds / 1e6:.1f}",
                "stickbreak is faster by": f"{seconds / ours:.2f}×",
                "perplexity": round(perplexity(topics, train, test)),
            }


def default_hdp(data):
    """the default HDP on ap; document-completion perplexity"""
    train, test = data.split("ap")
    model = sb.HDP(random_state=0)
    seconds = rivals.timed(model.fit, train)
    major = is_major(model.weights_)
    yield {
        "sweeps": model.n_iter_,
        "seconds": f"{seconds:.1f}",
        "topics": model.n_components_,
        "major": major.sum(),
        "perplexity": round(perplexity(model.topic_word_, train, test)),
        "NPMI of major": f"{npmi(model.topic_word_[major], train):.3f}",
    }
