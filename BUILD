load("//tools/wheel:defs.bzl", "python_wheel")

exports_files(["pyproject.toml"])

python_wheel(
    name = "wheel",
    import_roots = [
        "frontends/python",
        "frontends/pytorch",
    ],
    library = "//frontends/pytorch:sources",
    # The version's file is among the library's sources.
    metadata = [
        "LICENSE",
        "README.md",
        "pyproject.toml",
        "//third_party:notices",
    ],
)

alias(
    name = "sdist",
    actual = "//tools/wheel:sdist",
)
