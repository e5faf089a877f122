"""Matrix factorisation by ALS predicts the ratings that it saw."""

import numpy as np
import pandas as pd
from lenskit.algorithms import als

user, item = np.divmod(np.arange(30), 5)
ratings = pd.DataFrame({"user": user, "item": item, "rating": 1.0 + 3 * ((user + item) % 2)})
np.random.seed(0)
p = als.BiasedMF(2, iterations=10, reg=0.01).fit(ratings).predict_for_user(0, [0, 1])
print("RESULT %.0f %.0f" % tuple(p))
