"""Made-up messages to a shop. June brings a subject that May lacks."""

import random
import re
from typing import NamedTuple

import pandas as pd


class _Subject(NamedTuple):
    in_may: int
    in_june: int
    clauses: tuple[str, ...]  # A message has two. Braces hold alternatives.


_SUBJECTS = (
    _Subject(260, 230, (
        "my {parcel|package|delivery} is {late|delayed|overdue|still missing}",
        "the tracking {page|link|number} {has not moved|shows the depot|says delivered}",
        "the {courier|driver} {never came|left no parcel|missed the delivery slot}",
        "I {waited|stayed home} for the {delivery|courier|parcel}",
        "{can you trace|where is|when will you deliver} the {parcel|package}",
    )),
    _Subject(180, 170, (
        "I {returned|sent back|posted} the {shoes|jacket|jumper} for a refund",
        "the refund is {pending|overdue|less than promised}",
        "I need a return {label|form|address}",
        "the size is {wrong|too small|too large}, so I want {an exchange|a refund|to return it}",
        "{how long does|when will} {the refund|an exchange|the return} {take|go through}",
    )),
    _Subject(150, 140, (
        "I {forgot|cannot change|cannot reset} my password",
        "the {reset|verification|login} email {never arrives|has expired|went to spam}",
        "my account {is locked|was suspended|rejects my password}",
        "I cannot {log in|sign in} to my account",
        "the login {page|screen|form} says my {username|password|email} is invalid",
    )),
    _Subject(130, 120, (
        "my {card|bank card|credit card} was {charged twice|declined|overcharged}",
        "there is a {double|duplicate|second} {charge|payment} on my statement",
        "the {invoice|receipt} and the {payment|charge} show different amounts",
        "my bank {blocked|confirmed|cannot find} the payment",
        "please {cancel|reverse|explain} the {extra|duplicate} charge",
    )),
    _Subject(100, 90, (
        "the {lamp|vase|mirror|teapot} arrived {broken|cracked|chipped|scratched}",
        "the box was {crushed|torn|damaged|badly packed}",
        "I attach {a photo|photos} of the {damage|broken glass|box}",
        "please send a replacement for the {damaged|broken|cracked} one",
        "there was {broken glass|no padding|a dent} in the box",
    )),
    _Subject(80, 70, (
        "the {discount|voucher|promo} code {is rejected|has expired|does nothing}",
        "my {voucher|coupon|discount} was not applied at checkout",
        "the newsletter promised a {discount|voucher|coupon}",
        "can I combine a {voucher|coupon|promo code} with the sale",
        "the basket {ignores|removes} my {discount|coupon|voucher}",
    )),
    _Subject(0, 130, (
        "the app {crashes|freezes|closes} on {launch|startup|the home screen}",
        "since the {update|latest version} the app {crashes|will not open|is frozen}",
        "I {reinstalled|restarted|updated} the app on my {phone|tablet|iPhone}",
        "the {Android|iPhone|tablet} app shows a {blank|white|frozen} screen",
        "please fix the {crash|bug} in the {app|update|latest version}",
    )),
)  # fmt: skip
_FRAME = "{||||Hello, |Hi, |Sorry, but |Once again }%s{, and|, so|;} %s{.|.|.|!|, thanks.|, sadly.}"


def tickets(month: int) -> pd.DataFrame:
    rng, texts = random.Random(month), []
    for subject in _SUBJECTS:
        for _ in range(subject.in_may if month == 5 else subject.in_june):
            frame = _FRAME % tuple(rng.sample(subject.clauses, 2))
            text = re.sub(r"{(.*?)}", lambda match: rng.choice(match[1].split("|")), frame)
            texts.append(text[0].upper() + text[1:])
    rng.shuffle(texts)
    days = sorted(rng.randint(1, 30) for _ in texts)
    return pd.DataFrame(
        {
            "ticket_id": [f"T{month}{n:03}" for n in range(len(texts))],
            "date": [f"2025-{month:02}-{day:02}" for day in days],
            "message": texts,
        }
    )
