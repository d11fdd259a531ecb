"""Made-up US addresses in many forms, tidy and not."""

import random

_WORDS = {
    "name": "Main|Oak|Martin Luther King Jr|5th|42nd|O'Farrell|Cañada|Lake Shore|Broadway|Old Mill",
    "kind": "St|St.|Street|Ave|Avenue|Blvd.|Rd|Dr|Ct|Pkwy|Way|Loop|",
    "side": "N|S.|East|W|NW|Southeast|||",
    "unit": "Apt|Suite|#|Unit|Fl|Ste.|Bldg",
    "city": "Chicago|New York|San José|St. Louis|Winston-Salem|Salt Lake City|Boise|Fort Worth",
    "state": "IL|NY|California|Mo.|N.C.|UT|Idaho|TX",
    "place": "Acme Tool Co.|c/o Accounts Payable|City Hall|Riverside Plaza|ATTN: Shipping",
    "road": "Highway|County Road|US Hwy|State Route|FM",
}
_FORMS = (
    "{number} {side} {name} {kind}, {city}, {state} {zip}",
    "{number} {name} {kind} {side} {unit} {small}B {city} {state} {zip}-{number}",
    "{place}, {number} {name} {kind}, {unit} {small}, {city}, {state}",
    "P.O. Box {number}, {city}, {state} {zip}",
    "RR {small} Box {number} {city} {state}",
    "{side} {name} {kind} & {road} {small}, {city}",
    "{number} 1/2 {road} {small} ({place})\n{city} {zip} USA",
    "{number} {name} {kind}",
    "{city}",
)


def addresses(count, seed=0):
    rng, texts = random.Random(seed), {}
    while len(texts) < count:
        words = {key: rng.choice(choices.split("|")) for key, choices in _WORDS.items()}
        numbers = {"number": rng.randint(1, 10 ** rng.randint(1, 5)), "small": rng.randint(1, 99)}
        text = rng.choice(_FORMS).format(**words, **numbers, zip=f"{rng.randrange(10**5):05}")
        texts[rng.choice([str, str, str.upper, str.lower])(text)] = None
    return list(texts)
