"""Libraries that ship inside a Python package."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@rules_cc//cc:defs.bzl", "cc_binary")

def _bundled_library(ctx):
    ctx.actions.run_shell(
        command = """
            cp "$2" "$3" && chmod u+w "$3" &&
            "$1" --set-soname "${3##*/}" "$3" &&
            "$1" --force-rpath --set-rpath '$ORIGIN' "$3"
        """,
        arguments = [ctx.file._patchelf.path, ctx.file.src.path, ctx.outputs.out.path],
        inputs = [ctx.file.src, ctx.file._patchelf],
        outputs = [ctx.outputs.out],
        mnemonic = "Bundle",
        use_default_shell_env = True,
    )
    return [DefaultInfo(runfiles = ctx.runfiles([ctx.outputs.out]))]

bundled_library = rule(
    _bundled_library,
    doc = """Copies a shared library so that it works from any folder.

    Its soname becomes its new file name, so that it cannot clash with another copy in the process,
    and it looks for other libraries beside itself.
    """,
    attrs = {
        "out": attr.output(mandatory = True),
        "src": attr.label(mandatory = True, allow_single_file = True),
        "_patchelf": attr.label(default = "@cc//:bin/patchelf", allow_single_file = True),
    },
)

def _prelinked_object(ctx):
    toolchain = find_cpp_toolchain(ctx)
    inputs = ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
    archives = [library.pic_static_library or library.static_library for each in inputs for library in each.libraries]
    ctx.actions.run_shell(
        command = """
            out=$1 compiler=$2 objcopy=$3 roots=() keep=()
            for symbol in $4; do roots+=("-Wl,-u,$symbol") keep+=(-G "$symbol"); done
            "$compiler" -r -nostdlib -Wl,--force-group-allocation,--gc-sections "${roots[@]}" -o "$out" \\
                -Wl,--start-group "${@:5}" -l:libstdc++.a -lgcc -lgcc_eh -Wl,--end-group &&
            "$objcopy" --strip-debug "${keep[@]}" "$out" && "$objcopy" --strip-unneeded "$out"
        """,
        arguments = [
            ctx.outputs.out.path,
            toolchain.compiler_executable,
            toolchain.objcopy_executable,
            " ".join(ctx.attr.symbols),
        ] + [each.path for each in archives],
        inputs = archives,
        outputs = [ctx.outputs.out],
        mnemonic = "Prelink",
        use_default_shell_env = True,
    )
    return [DefaultInfo(runfiles = ctx.runfiles([ctx.outputs.out]))]

prelinked_object = rule(
    _prelinked_object,
    doc = "Makes one object file of a C++ library, which a C compiler can link with glibc alone.",
    attrs = {
        "library": attr.label(mandatory = True, providers = [CcInfo]),
        "out": attr.output(mandatory = True),
        "symbols": attr.string_list(doc = "Those that stay global.", mandatory = True),
    },
    toolchains = use_cpp_toolchain(),
)

def python_extension(name, out, deps, exports = Label(":python_extension.lds"), **kwargs):
    """Links a Python extension module that needs only glibc and exports only its entry point.

    Args:
      name: The target to list in the `data` of a `py_library`.
      out: The module's file, such as "_core.so".
      deps: `cc_library` targets; the one that defines the module must be `alwayslink`.
      exports: A version script, for a library that has other entry points than a module's.
      **kwargs: Attributes common to all rules, such as `visibility`.
    """
    cc_binary(
        name = name + "_linked",
        additional_linker_inputs = [exports],
        linkopts = ["-static-libgcc", "-static-libstdc++", "-Wl,--version-script=$(location {})".format(exports)],
        linkshared = True,
        deps = deps,
        **(kwargs | {"visibility": ["//visibility:private"]})
    )
    bundled_library(name = name, src = name + "_linked", out = out, **kwargs)
