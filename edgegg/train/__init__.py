"""From labelled rows to the best `Model` that fits a budget.

classifier   the scikit-learn estimator
training     the steps: set rows aside, search, test on them, fit all rows
search       validation picks a recipe and a size among the options, on the folds from splits
fitting      a model by one recipe, which a trainer asks for
  sizes        what a budget affords
  start        the scaled rows and their support vertices
  jitter       the noise that is added to them
  teacher      smoother labels, for few rows
  selection    which vertices or edges to keep
  descent      moving them: loss and cpu in Numba, gpu and cuda_graphs in torch
  edges        the same for the rules that store edges
  freezing     learned scales and projections as integers
unlimited    every support vertex and edge, where there is no budget
"""
