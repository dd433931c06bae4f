"""Writes the model and the made-up query result of the example application `news`.

The scores are worked out here in plain Python, so that the debugger's check of them is a real one.
"""

import json
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "graphviz_tools" / "examples"
INTERESTS = {"climate": 1.0, "energy": 0.5, "sport": 0.25}
RECENCY_WEIGHT, PAYWALL_COST, RERANK_COUNT = 1.5, 0.75, 6
# name, bm25(title), bm25(body), freshness, clicks, read_share, paywalled, topics
ARTICLES = [
    ("wind-record", 6.1, 9.4, 0.92, 5400, 0.61, False, {"climate": 0.75, "energy": 0.875}),
    ("wind-explained", 11.8, 14.2, 0.18, 8100, 0.34, False, {"energy": 1.0, "science": 0.5}),
    ("offshore-auction", 5.2, 7.7, 0.55, 950, 0.48, False, {"energy": 0.75, "business": 0.875}),
    ("turbine-makers", 7.3, 6.1, 0.64, 2300, 0.72, True, {"energy": 0.5, "business": 1.0}),
    ("birds-and-blades", 3.4, 10.5, 0.31, 640, 0.55, False, {"climate": 0.25, "nature": 1.0}),
    ("grid-queue", 2.9, 8.8, 0.47, 310, 0.22, False, {"energy": 0.625}),
    ("sailing-forecast", 2.2, 3.1, 0.33, 120, 0.18, False, {"sport": 1.0}),
    ("kite-festival", 1.1, 4.0, 0.12, 85, 0.31, False, {"culture": 0.875}),
]
# A split is (feature, threshold, below, otherwise).
TREES = [
    ("attribute(read_share)", 0.5, ("attribute(clicks)", 500, -0.25, 0.0625), ("attribute(clicks)", 2000, 0.25, 0.5)),
    ("attribute(clicks)", 5000, ("attribute(read_share)", 0.25, -0.125, 0.0), 0.1875),
]


def dumped(node, number=0):
    if not isinstance(node, tuple):
        return {"nodeid": number, "leaf": node}
    feature, threshold, below, otherwise = node
    yes, no = 2 * number + 1, 2 * number + 2
    links = {"yes": yes, "no": no, "missing": yes, "children": [dumped(below, yes), dumped(otherwise, no)]}
    return {"nodeid": number, "split": feature, "split_condition": threshold, **links}


def leaf(node, features):
    while isinstance(node, tuple):
        node = node[2] if features[node[0]] < node[1] else node[3]
    return node


def scored(name, title, body, freshness, clicks, read_share, paywalled, topics):
    """A hit with the relevance of the second phase."""
    features = {
        "attribute(clicks)": float(clicks),
        "attribute(paywalled)": float(paywalled),
        "attribute(read_share)": read_share,
        "attribute(topics)": {"type": "tensor<float>(topic{})", "cells": topics},
        "bm25(body)": body,
        "bm25(title)": title,
        "freshness(published)": freshness,
        "query(interests)": {"type": "tensor<float>(topic{})", "cells": INTERESTS},
        "query(recency_weight)": RECENCY_WEIGHT,
    }
    features["engagement"] = sum(leaf(tree, features) for tree in TREES)
    features["interest"] = sum(INTERESTS.get(topic, 0.0) * weight for topic, weight in topics.items())
    features["text_match"] = 2 * title / (title + 4) + body / (body + 8)
    relevance = 2 * features["text_match"] + RECENCY_WEIGHT * freshness + features["interest"] + features["engagement"]
    fields = {"matchfeatures": features, "title": name.replace("-", " ").capitalize()}
    return {"id": f"id:news:article::{name}", "relevance": relevance - PAYWALL_COST * paywalled, "fields": fields}


def first_phase(hit):
    return hit["fields"]["matchfeatures"]["text_match"]


def ranked(hits):
    """Hits past the rerank count keep their first score, which is already below all the second ones."""
    hits = sorted(hits, key=first_phase, reverse=True)
    for hit in hits[RERANK_COUNT:]:
        hit["relevance"] = first_phase(hit)
    return sorted(hits, key=lambda hit: hit["relevance"], reverse=True)


def main():
    hits = ranked(scored(*article) for article in ARTICLES)
    result = {"root": {"id": "toplevel", "relevance": 1.0, "fields": {"totalCount": len(hits)}, "children": hits}}
    for path, data in (("news/models/engagement.json", list(map(dumped, TREES))), ("news_result.json", result)):
        (EXAMPLES / path).write_text(json.dumps(data, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
