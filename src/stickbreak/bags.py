"""How a bag of words travels from a reader to text preparation, in the place of a text."""


class Bag(str):
    """A document's words, each as often as it is used, with spaces between them.

    The words are taken as they are spelled here, and their order means nothing.
    """

    __slots__ = ()

    def __str__(self) -> "Bag":
        return self  # so that str(cell) does not turn a bag into prose
