# shellcheck shell=bash
# Installs what the archive is built with under $work, and configures a build with that alone. scripts/archive and scripts/demo source it.

glibc=2.28
# The compilers and fmt are of the oldest versions that taskscope supports. Later builds of SQLite bring 35 MB of ICU.
conda_packages=("sysroot_linux-64=$glibc" {gcc,gxx,gfortran}_linux-64=12.4 patchelf fmt=9.1 cli11=2.3 libboost-headers=1.82
    tsl_robin_map=1.4 tbb-devel=2023.1 libutf8proc=2.11 cpp-httplib=0.18 elfutils=0.193 liblzma-devel rapidjson=1.1 cereal=1.3
    zstd=1.5 zlib=1.3 libsqlite=3.50.4 llvm-openmp)
tools=${work:?}/tools
compiler=$tools/bin/x86_64-conda-linux-gnu

# conda-forge has neither protozero nor OTF2. Debian's are headers and a static archive, so they tie us to no glibc.
borrow_from_debian() {
    local prefix=$work/debian
    [[ ! -e $prefix/lib/pkgconfig/otf2.pc ]] || return 0
    mkdir -p "$prefix"/{include,lib/pkgconfig}
    cp -r /usr/include/{protozero,otf2} "$prefix/include"
    cp /usr/lib/x86_64-linux-gnu/libopen-trace-format2.a "$prefix/lib"
    printf '%s\n' "Name: otf2" "Description: Open Trace Format 2" "Version: $(pkg-config --modversion otf2)" \
        "Cflags: -I$prefix/include" "Libs: -L$prefix/lib -lopen-trace-format2 -lm" >"$prefix/lib/pkgconfig/otf2.pc"
}

# Takes the build's folder, and options for CMake.
configure_for_old_glibc() {
    conda_environment "$tools" "${conda_packages[@]}"
    # Only their headers count: the adapters serve every library with the same binary interface.
    conda_environment "$work/openmpi" openmpi=4.1
    conda_environment "$work/mpich" mpich=4.1
    local anonymous="-ffile-prefix-map=$PWD/="
    # The environment holds GNU libiconv, whose header hides that of glibc.
    PKG_CONFIG_LIBDIR=$tools/lib/pkgconfig PKG_CONFIG_PATH='' TASKSCOPE_BUILD=$1 configure \
        -DCMAKE_C_COMPILER="$compiler-gcc" -DCMAKE_CXX_COMPILER="$compiler-g++" -DCMAKE_Fortran_COMPILER="$compiler-gfortran" \
        -DCMAKE_C_FLAGS="$anonymous" -DCMAKE_CXX_FLAGS="$anonymous" -DCMAKE_Fortran_FLAGS="$anonymous" \
        -DCMAKE_PREFIX_PATH="$tools;$work/debian" -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF -DCMAKE_IGNORE_PREFIX_PATH="/usr;/" \
        -DTASKSCOPE_MPICC="$work/openmpi/bin/mpicc;$work/mpich/bin/mpicc" -DTASKSCOPE_OMPT_INCLUDE="$tools/include" \
        -DIconv_IS_BUILT_IN=OFF "${@:2}"
}
