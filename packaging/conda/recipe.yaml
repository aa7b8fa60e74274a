# The files of the relocatable archive, as a conda package. scripts/archive runs rattler-build on it.
# It depends on no MPI, OpenMP or BLAS, because it observes whichever the program uses.
package:
  name: taskscope
  version: ${{ env.get("TASKSCOPE_VERSION") }}

source:
  path: ${{ env.get("TASKSCOPE_TREE") }}
  use_gitignore: false

build:
  script:
    - cp -a bin include lib share "$PREFIX"
    - mv "$PREFIX/lib/python3/dist-packages/taskscope" "$SP_DIR"
    - rm -r "$PREFIX/lib/python3" "$PREFIX/share/modulefiles"
  python:
    version_independent: true
  dynamic_linking:
    binary_relocation: false

requirements:
  host:
    - python 3.12.*
  run:
    - __glibc >=2.28
    - python >=3.6
    - pandas >=1.0
  ignore_run_exports:
    from_package:
      - python

tests:
  - script:
      - taskscope doctor
      - python -c "import taskscope; taskscope.counter('loaded', 1)"

about:
  summary: Tells why a parallel program is not faster, what to change, and what you will gain
  license: BSD-3-Clause
  license_file:
    - share/doc/taskscope/LICENSE
    - share/doc/taskscope/NOTICE
    - share/doc/taskscope/licences/
