# What mb-assets needs, with the CPU build of torch. docs/install.md has the commands.
name: mb-assets
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - anyio>=4.6
  - cloudpickle>=3.0
  - filelock>=3.16
  - fonttools>=4.50
  - gensim>=4.4
  - h5py>=3.12
  - httpx>=0.28
  - jinja2>=3.1
  - joblib>=1.4
  - matplotlib-base>=3.10.7
  - networkx>=3.4
  - numpy>=2.0
  - pandas>=2.2
  - pillow>=10
  - platformdirs>=4.0
  - pooch>=1.8
  - pyarrow>=18
  - pydantic>=2.9
  - pytorch-cpu>=2.6
  - rdata>=1.1
  - rich>=13.9
  - safetensors>=0.5
  - scikit-learn>=1.7
  - scipy>=1.15
  - shap>=0.51
  - sqlalchemy>=2.0.30
  - starlette>=0.42
  - tenacity>=9
  - threadpoolctl>=3.5
  - tomlkit>=0.13
  - uvicorn>=0.30
  - nomkl # OpenBLAS in place of MKL, which is 0.7 GB
  - pip
  # These come from PyPI, where new enough versions appear first.
  - pip:
      - chardet>=7.8
      - dagster>=1.13.27,<1.14
      - dagster-webserver>=1.13.27,<1.14
      - duckdb>=2.0.1
      - polars>=2.0
      - python-calamine>=0.12
      - python-multipart>=0.0.38
