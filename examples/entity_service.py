"""From an annotation tool's export to a service that finds entities.

    python examples/entity_service.py EXPORT [PORT]
    curl localhost:8000 --data-binary 'Any text'

It scores the model on the last fifth of the texts, beside a lookup of the names seen in training.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from structlearn import EntityExtractor
from structlearn.formats import read_annotations


def lookup_f1(texts, spans, new_texts, new_spans):
    labels = {text[a:b]: x for text, own in zip(texts, spans, strict=True) for a, b, x in own}
    names = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    find = re.compile(rf"(?<!\w)(?:{names})(?!\w)").finditer
    found = {(at, *x.span(), labels[x[0]]) for at, text in enumerate(new_texts) for x in find(text)}
    gold = {(at, *span) for at, own in enumerate(new_spans) for span in own}
    return 2 * len(found & gold) / max(len(found) + len(gold), 1)


def main(export, port=8000):
    texts, spans = read_annotations(export)
    cut = 4 * len(texts) // 5
    train, test = (texts[:cut], spans[:cut]), (texts[cut:], spans[cut:])
    print(f"lookup: F1 {100 * lookup_f1(*train, *test):.1f}")
    print(f"extractor: F1 {100 * EntityExtractor().fit(*train).score(*test):.1f}")
    extractor = EntityExtractor().fit(texts, spans)
    extractor.predict_entities(texts[:1])  # So that no request waits for a kernel to load.

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            try:
                text = self.rfile.read(int(self.headers.get("Content-Length", ""))).decode()
            except ValueError:
                self.send_error(400, "Post a text in UTF-8, with its Content-Length")
                return
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(extractor.predict_entities([text])[0]).encode())

    with ThreadingHTTPServer(("127.0.0.1", int(port)), Handler) as server:
        print(f"Post a text to http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
