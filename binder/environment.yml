# repo2docker reads only this folder, so this repeats ../environment.yml; a test keeps them alike.
# It understands python=X.Y, not >=. postBuild installs mpikit itself.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - mpich>=5  # Open MPI's launcher would listen on every interface
  - mpi4py>=4.1,<5
  - ipyparallel>=9.2,<10
  - ipykernel>=7.1  # Binder's own is older, and pip would overwrite conda's files to replace it
  - petsc4py
  - petsc=*=real*
  - numpy>=1.26
  - python-xxhash>=3.4
  - pip
