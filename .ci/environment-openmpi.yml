# Open MPI, on which .ci/run repeats the tests that start ranks.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - openmpi>=5
  - mpi4py>=4.1,<5
  - ipyparallel>=9.2,<10
  - ipykernel>=7.1
  - petsc4py
  - petsc=*=real*
  - numpy>=1.26
  - python-xxhash>=3.4
  - pip
