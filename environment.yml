name: graphviz-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - anywidget>=0.9.18
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - ml_dtypes>=0.5,!=0.7.0
  - networkx>=3.3
  - numpy>=2.0
  - pandas>=2.2
  - pillow>=10
  - pyarrow>=16
  - pygraphviz>=2
  - python-xxhash>=3
  - pip
  - pip:
      - .
