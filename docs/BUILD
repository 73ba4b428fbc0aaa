exports_files(
    ["numpy.md"],
    visibility = ["//tools/docs:__pkg__"],
)

filegroup(
    name = "docs",
    srcs = glob(["*.*"]),
    visibility = ["//tools/docs:__pkg__"],
)
