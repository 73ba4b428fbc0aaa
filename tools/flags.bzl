"""Build settings, and the conditions that targets derive from them."""

FlagInfo = provider("The value of a `choice_flag`.", fields = ["value"])

def _choice_flag(ctx):
    if ctx.build_setting_value not in ctx.attr.values:
        fail("--{} must be one of: {}".format(ctx.label, ", ".join(ctx.attr.values)))
    return [FlagInfo(value = ctx.build_setting_value)]

_choice_flag_rule = rule(
    _choice_flag,
    attrs = {"values": attr.string_list()},
    build_setting = config.string(flag = True),
)

def choice_flag(name, settings):
    """Defines a command-line flag, and a `config_setting` for each of its values.

    Args:
      name: The flag's name.
      settings: The name of the `config_setting` for each value. The first value is the default.
    """
    _choice_flag_rule(name = name, build_setting_default = settings.keys()[0], values = settings.keys())
    for value, setting in settings.items():
        native.config_setting(name = setting, flag_values = {name: value})

def requires(setting):
    """Returns a `target_compatible_with` by which `//...` skips a target unless `setting` holds."""
    return select({setting: [], "//conditions:default": ["@platforms//:incompatible"]})

REQUIRES_CUDA = requires("//tools:cuda")
REQUIRES_ROCM = requires("//tools:rocm")
