# Repacks the wheel that WHEEL names; scripts/conda-package builds it. The programs are not compiled
# here, because conda-forge lacks libcsv.
context:
  wheel: ${{ env.get("WHEEL") }}
  version: ${{ env.get("WHEEL_VERSION") }}
  glibc: ${{ env.get("WHEEL_GLIBC") }}

package:
  name: warpkin
  version: ${{ version }}

build:
  script: python -m pip install --no-deps --no-index "${{ wheel }}"
  python:
    version_independent: true
  dynamic_linking:
    binary_relocation: false

requirements:
  host:
    - python 3.10.*
    - pip
  run:
    - __glibc >=${{ glibc }}
    - python >=3.10
    - grpcio >=1.51
    - numpy >=1.24
    - protobuf >=4.21
  ignore_run_exports:
    from_package:
      - python

tests:
  - script:
      - warpkin --version
      - python -c "import warpkin; assert warpkin.distance([0, 1, 2], [0, 1, 2]) == 0"

about:
  summary: Exact similarity search over time series, with its server and command line
