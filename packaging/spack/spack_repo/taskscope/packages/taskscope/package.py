import os

from spack.package import Executable, depends_on, install_tree, license, requires, variant, version
from spack_repo.builtin.build_systems.generic import Package


class Taskscope(Package):
    """Tells why a parallel program is not faster, what to change, and what you will gain.

    This installs the relocatable archive, which observes any OpenMP, BLAS, Open MPI or MPICH without a rebuild.
    Run Spack in the directory that holds the archive, or add that to a mirror.
    """

    manual_download = True

    license("BSD-3-Clause")

    version("0.2.0")

    variant("starpu", default=False, description="Build the adapter for this StarPU")
    variant("python", default=False, description="Bring Python and pandas, for taskscope.open")

    requires("platform=linux target=x86_64:", msg="the archive is for Linux on x86-64")

    depends_on("c", type="build", when="+starpu")
    depends_on("cxx", type="build", when="+starpu")
    depends_on("pkgconfig", type="build", when="+starpu")
    depends_on("starpu@1.3:1.4", when="+starpu")
    depends_on("python@3.6:", type="run", when="+python")
    depends_on("py-pandas@1:", type="run", when="+python")

    def url_for_version(self, version):
        return f"file://{os.getcwd()}/taskscope-{version}-linux-x86_64.tar.gz"

    def install(self, spec, prefix):
        install_tree(".", prefix)
        if spec.satisfies("+starpu"):
            Executable(os.path.join(prefix, "bin", "taskscope-starpu-adapter"))(spec["starpu"].prefix)

    def setup_run_environment(self, env):
        env.prepend_path("PYTHONPATH", os.path.join(self.prefix, "lib", "python3", "dist-packages"))
