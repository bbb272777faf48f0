# The whole course, PETSc included, on MPICH:
#   conda env create -f environment.yml && conda activate mpikit && mpikit lab
name: mpikit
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
  - pip:
      - --editable .
