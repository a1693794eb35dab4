"""implicit's ALS at its default size, from a file of users and items to 20 suggestions for every user."""

import sys

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from scipy import sparse

source, output, regularization, alpha = sys.argv[1:]
table = pd.read_csv(source)
(users, user_ids), (items, item_ids) = table.user_id.factorize(), table.item_id.factorize()
cells = sparse.csr_matrix((np.ones(len(table), np.float32), (users, items)))
model = AlternatingLeastSquares(regularization=float(regularization), alpha=float(alpha), random_state=0)
model.fit(cells, show_progress=False)
chosen, _ = model.recommend(np.arange(len(user_ids)), cells, 20)
pd.DataFrame({"query_id": np.repeat(user_ids, 20), "id": item_ids[chosen.ravel()]}).to_parquet(output)
