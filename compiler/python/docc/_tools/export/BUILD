load("//tools:defs.bzl", "prelinked_object", "python_folder")

prelinked_object(
    name = "standalone",
    out = "runtime.o",
    library = "//compiler/runtime/program",
    symbols = [
        "docc_allocate",
        "docc_begin_region",
        "docc_capture",
        "docc_discard",
        "docc_end_region",
        "docc_matmul",
        "docc_parallel_for",
        "docc_poll",
        "docc_release",
        "docc_retain",
        "docc_run_region",
        "docc_standalone_allocate",
        "docc_standalone_free",
        "docc_standalone_run",
        "docc_team_size",
    ],
)

python_folder(
    name = "export",
    data = [
        "support.h",
        ":standalone",
    ],
    test_deps = [
        "//frontends/python:c_programs",
        "//frontends/python:testing",
    ],
    visibility = [
        "//frontends/c/docc/_cc:__pkg__",
        "//frontends/python:__pkg__",
        "//frontends/python/docc/python/_numpy:__pkg__",
        "//frontends/pytorch/docc/torch:__pkg__",
    ],
    deps = ["//compiler/python/docc/_tools/explain"],
)
