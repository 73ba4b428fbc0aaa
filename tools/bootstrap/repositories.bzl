"""Makes the locked conda environments and PyPI packages into Bazel repositories.

The content lives in the build cache, in folders that never change; a repository only links to it.
"""

load("//third_party:packages.bzl", "PYPI")

def _install(ctx, registry, name):
    python = ctx.getenv("DOCC_HOST_PYTHON")
    if not python:
        fail("Run Bazel through tools/bazel, which provides the locked toolchain.")
    ctx.getenv("DOCC_BUILD_CACHE")
    ctx.report_progress("Installing " + name)
    result = ctx.execute([python, "-I", Label("//tools:locked"), registry, name], timeout = 3600)
    if result.return_code:
        fail("Could not install {}:\n{}".format(name, result.stderr))
    folder = ctx.path(result.stdout.strip())
    ctx.watch(folder.get_child(".complete"))  # Install again if the cache is emptied.
    return folder

def _conda_repository(ctx):
    ctx.watch(Label("//third_party:locks/{}.conda.json".format(ctx.attr.environment)))
    prefix = _install(ctx, "conda", ctx.attr.environment)
    for entry in ["bin", "include", "lib", "targets"]:
        if prefix.get_child(entry).exists:
            ctx.symlink(prefix.get_child(entry), entry)
    ctx.file("prefix.bzl", 'PREFIX = "{}"\n'.format(prefix))
    ctx.symlink(ctx.attr.build_file, "BUILD.bazel")

conda_repository = repository_rule(
    _conda_repository,
    doc = "A conda environment. Its `prefix.bzl` defines `PREFIX`, the environment's absolute path.",
    attrs = {
        "build_file": attr.label(mandatory = True),
        "environment": attr.string(mandatory = True, doc = "A key of CONDA in packages.bzl."),
    },
)

# The package's folder is a single runfile, which spares each test thousands of symbolic links and
# keeps the compiled bytecode. This is sound because the folder's name is a hash of its content.
_PACKAGE_BUILD = """\
load("@rules_cc//cc:defs.bzl", "cc_library")
load("@rules_python//python:defs.bzl", "py_library")

package(default_visibility = ["//visibility:public"])

py_library(name = "library", data = ["{site}"], imports = ["{site}"], deps = {deps})

cc_library(name = "headers", hdrs = glob(["include/**/*.h"]), includes = ["include"])
"""

# Where the packages that ship C or C++ headers keep them.
_HEADERS = {
    "numpy": "numpy/_core/include",
    "pybind11": "pybind11/include",
}

def _pypi_package(ctx):
    site = _install(ctx, "pypi", ctx.attr.package)
    ctx.symlink(site, site.basename)
    if ctx.attr.package in _HEADERS:
        ctx.symlink(site.get_child(_HEADERS[ctx.attr.package]), "include")
    deps = ["@pypi//:" + dep for dep in ctx.attr.deps]
    ctx.file("BUILD.bazel", _PACKAGE_BUILD.format(site = site.basename, deps = deps))

_pypi_package_repository = repository_rule(
    _pypi_package,
    attrs = {
        "deps": attr.string_list(),
        "package": attr.string(),
        "sha256": attr.string_list(doc = "Makes Bazel install the package again when its lock changes."),
    },
)

def _pypi_hub(ctx):
    aliases = {name: "@pypi_{}//:library".format(name) for name in ctx.attr.packages}
    aliases |= {name + "_headers": "@pypi_{}//:headers".format(name) for name in _HEADERS}
    template = 'alias(name = "{}", actual = "{}", visibility = ["//visibility:public"])\n'
    ctx.file("BUILD.bazel", "".join([template.format(*item) for item in aliases.items()]))

_pypi_hub_repository = repository_rule(_pypi_hub, attrs = {"packages": attr.string_list()})

def _pypi(ctx):
    names = []
    for group in PYPI:
        lock = json.decode(ctx.read(Label("//third_party:locks/{}.pypi.json".format(group))))
        if lock["specs"] != PYPI[group]:
            fail("The lock of '{}' does not match third_party/packages.bzl. Run tools/relock.".format(group))
        for package in lock["packages"]:
            names.append(package["name"])
            _pypi_package_repository(
                name = "pypi_" + package["name"],
                package = package["name"],
                deps = package["deps"],
                sha256 = package["sha256"],
            )
    _pypi_hub_repository(name = "pypi", packages = names)

pypi = module_extension(
    _pypi,
    doc = "A repository for each locked package, and `@pypi//:NAME` and `:NAME_headers` to reach it.",
)
