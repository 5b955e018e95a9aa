# The oldest Python and NumPy that the package serves.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numpy=1.25
