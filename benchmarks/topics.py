"""LDA's speed."""

from benchmarks import rivals
from benchmarks.scoring import perplexity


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
