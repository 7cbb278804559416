# For `snakemake --sdm conda`. pytorch-cpu keeps CUDA out; use pytorch-gpu on a GPU cluster.
channels: [conda-forge]
dependencies:
  - python >=3.11
  - pytorch-cpu >=2.5,<3
  - pip
  - pip:
      - -e ../..[study]
