# defs.bzl needs a package.
