"""The default model in plain NumPy, on dense matrices. Read it beside docs/method.md."""

import numpy as np

END = -1


def unit(rows):
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def shares(rows):
    sums = rows.sum(axis=1, keepdims=True)
    return rows / np.where(sums > 0, sums, 1)


def splitmix(key, value):
    bits = key + (np.asarray(value).astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def walks(offsets, neighbours, count, length, seed):
    degrees = np.diff(offsets)
    here = np.repeat(np.flatnonzero(degrees), count)
    keys = splitmix(splitmix(splitmix(np.uint64(0), [seed]), here), np.arange(len(here)) % count)
    steps = [here]
    for step in range(1, length):
        alive = (here != END) & (degrees[here] > 0)
        draws = (splitmix(keys, [step]) >> np.uint64(32)).astype(np.int64)
        here = np.where(alive, neighbours[np.where(alive, offsets[here] + (draws * degrees[here] >> 32), 0)], END)
        steps.append(here)
    return np.stack(steps, axis=1)


def co_occurrences(paths, vertices, window):
    counts = np.zeros((vertices, vertices))
    for distance in range(1, window + 1):
        left, right = paths[:, :-distance].ravel(), paths[:, distance:].ravel()
        np.add.at(counts, (left[right != END], right[right != END]), 1)
    return counts + counts.T


def ppmi(counts, min_count=1):
    contexts = counts.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        pmi = np.log(shares(counts) / (contexts / contexts.sum()))
    return np.where((counts >= min_count) & (pmi > 0), pmi, 0)


def tf_idf(values, holders, fewest=2):
    """Weigh the columns that enough entities have."""
    values, holders = values[:, holders >= fewest], holders[holders >= fewest]
    return unit(values * np.log((len(values) + 1) / holders) ** 1.75 * holders / (holders + 3))


def with_words(values, labels):
    """Return the values of some labels, and then those of the words that some have. Each label is a list of words."""
    words = dict.fromkeys(word for label in labels for word in label)
    counts = np.array([[label.count(word) for word in words] for label in labels])
    holders = (counts > 0).sum(axis=0)
    return np.hstack([values, np.sqrt(values**2 @ shares(counts))[:, (holders > 1) & (holders < len(labels))]])


def singular(matrix, rank, passes):
    """U and S, exactly or, with `passes`, as far as that many passes of shifted subspace iteration find them."""
    if passes is None:
        return np.linalg.svd(matrix, full_matrices=False)[:2]
    width = min(rank + max(8, rank // 8), len(matrix))
    basis = np.linalg.qr(np.random.default_rng([0, 0]).random((len(matrix), width), np.float32) - 0.5)[0]
    shift = 0
    for _ in range(passes):
        basis, squares, _ = np.linalg.svd(matrix @ (matrix.T @ basis) - shift * basis, full_matrices=False)
        kept = squares**2 > 1e-11 * squares[0] ** 2
        basis, squares = basis[:, kept], squares[kept] + shift
        shift = squares[-1] / 2
    return basis, np.sqrt(squares)


def factor(matrix, rank, passes):
    u, s = singular(matrix, rank, passes)
    few = 3 * min(1, 100 * matrix.any(axis=1).sum() / np.count_nonzero(matrix))
    return unit((u * np.sqrt(s) * s**4 / (s**4 + few**2))[:, :rank])


def leading(rows, dimensions, counts=1):
    return unit(rows @ np.linalg.svd(np.sqrt(counts) * rows, full_matrices=False)[2][:dimensions].T)


def cmf(links, paths, labels, parents, words, name_words, vectors, weights, popularity, dimensions, passes=None):
    """Entity, category and word vectors. `paths` are the walks on the links, and `weights` those of the three fields.

    It takes one island with no twins, links without weights, and vectors that earn their full weight.
    """
    degrees = (links + links.T > 0).sum(axis=1)
    incoming, outgoing = (shares(way * (degrees + 1.0) ** -0.5) for way in (links.T, links))

    # 1. Matrices
    mutual = links * links.T
    boxed = 1 - min(1, 8 / mutual.sum(axis=1).mean())
    direct = (links.T + boxed * (links - 2 * mutual)) * (degrees + 1.0) ** -0.5
    x = unit(unit(ppmi(co_occurrences(paths, len(links), window=3), min_count=2)) + unit(direct))
    standing = degrees + 1 + (links.T - mutual).sum(axis=1) * boxed / (1 - boxed)
    x *= (standing[:, None] / degrees.mean()) ** 0.35
    up = 0.5 * shares(parents)
    labels = labels + labels @ up + labels @ up @ up
    y = tf_idf(labels, (labels > 0).sum(axis=0))
    words = np.log1p(words + 6 * name_words * words.any(axis=1, keepdims=True))
    z = tf_idf(words, (words > 0).sum(axis=0))

    # 2. Factorize
    ranks = np.ceil(np.multiply(weights, dimensions)).astype(int)
    f = np.hstack([w * factor(m, rank, passes) for m, w, rank in zip((x, y, z), weights, ranks, strict=True)])

    # 3. Join
    e = leading(f - f.sum(axis=0) / (len(f) + 10), dimensions)

    # 4. Propagate
    cells = (y > 0).sum(axis=1) + (z > 0).sum(axis=1)
    need = np.minimum(1, 100 / cells)[:, None]
    for _ in range(2):
        by_links = 0.625 * weights[0] ** 2 * (unit(incoming @ e) + unit(outgoing @ e))
        by_labels = 1.25 * weights[1] ** 2 * shares(y) @ unit(y.T @ e)
        by_words = 1.25 * weights[2] ** 2 * shares(z) @ unit(z.T @ e)
        e = unit(e + need * (by_links + by_labels + by_words))

    # 5. Blend
    need = np.minimum(1, 100 / (cells + degrees))[:, None]
    v = unit(unit(vectors) - unit(vectors).sum(axis=0) / (len(vectors) + 1))
    brevity = np.minimum(1, 100 / (z > 0).sum(axis=1)).mean()
    v = unit(v + need * 0.625 * (1 + brevity) / 2 * weights[0] ** 2 * (unit(incoming @ v) + unit(outgoing @ v)))
    e = leading(np.hstack([e, v]), dimensions, 1 + popularity[:, None])

    # 6. Place
    w, uses = unit(z.T @ e), (z > 0).sum(axis=0)
    w = w - uses @ w / uses.sum() * len(w) / (len(w) + 10)
    _, s, vt = np.linalg.svd(np.sqrt(uses)[:, None] * w, full_matrices=False)
    w = unit(w @ vt.T / np.sqrt(s) @ vt)
    named = tf_idf(name_words > 0, (words > 0).sum(axis=0))
    agreement = (e @ w.T).clip(0)
    usual = (agreement[named > 0].sum() + 3) / ((named > 0).sum() + 3)
    pulls = shares(named) * (agreement + usual) / 2 * words.any(axis=1, keepdims=True)
    e = unit(e + 1.25 * weights[2] ** 2 * pulls @ w)
    every_label = tf_idf(labels, (labels > 0).sum(axis=0), fewest=1)
    return e, unit(every_label.T @ e), w


def amounts(values):
    """Return each entity's richness in a dense field, as a multiple of the mean among those that have it."""
    bits = (values > 0) @ np.log2((len(values) + 1) / (values > 0).sum(axis=0))
    richness = bits / (bits + 70)
    return richness / richness[bits > 0].mean()


def shared_labels(fields, weights):
    """Return sum(w sqrt(a b) cosine) over some dense fields of labels, where a and b are amounts."""
    shared = 0
    for values, weight in zip(fields, weights, strict=True):
        rows, own = unit(values * np.log((len(values) + 1) / (values > 0).sum(axis=0)) ** 0.5), amounts(values)
        shared += weight * np.sqrt(np.outer(own, own)) * (rows @ rows.T)
    return shared


def shared_links(links):
    """Return the cosines of a graph's rows in the overlap. Every entity has links out, and links in."""
    sides = [unit(way * np.log((len(way) + 1) / (1 + way.sum(axis=0))) ** 1.75) for way in (links, links.T)]
    return sum(side @ side.T for side in sides) / 2


def bonded(scores, links):
    """Raise the scores of linked entities by a share of what they lack of 1, for each way that they are linked."""
    degrees = links.sum(axis=0) + links.sum(axis=1)
    return scores + np.maximum(0.075, 1 / np.add.outer(degrees, degrees)) * (links + links.T) * (1 - scores)


def overlap(fields, weights):
    """Return what is shared, divided by sum(w max(a, b))."""
    totals = (weight * np.maximum.outer(*[amounts(values)] * 2) for values, weight in zip(fields, weights, strict=True))
    return shared_labels(fields, weights) / sum(totals)


def drawn_to_their_like(e, fields, weights, landmarks):
    """Return the vectors of a corpus without links, after the end of step 4."""
    shared = shared_labels(fields, weights) / sum(weights)
    np.fill_diagonal(shared, 0)
    scores = np.where(shared > 0, e @ e.T + 4 * shared, 0)[:, landmarks]
    next_best = -np.sort(-scores)[:, [int(np.sqrt(len(landmarks)))]]
    return unit(e + 1.25 * unit((scores - next_best.clip(0)).clip(0) @ e[landmarks]))


def tempered(shared, fields, weights):
    """Multiply the odds of each overlap by both entities' weighted amounts, as multiples of the median."""
    own = sum(weight * amounts(values).clip(values.any(axis=1)) for values, weight in zip(fields, weights, strict=True))
    fullness = np.outer(own, own) / np.median(own) ** 2
    return shared * fullness / (shared * fullness + 1 - shared)
