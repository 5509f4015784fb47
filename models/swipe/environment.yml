# The training environment. train.sh installs it; building and testing Tacit do not need it.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch-cpu=2.10.0
  - numpy=2.5
  - onnx=1.21
  - onnxscript=0.5.6
  - scikit-learn=1.9
  - tqdm=4
