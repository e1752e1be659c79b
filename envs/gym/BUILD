load("//tools/bazel:rules.bzl", "tandem_library", "tandem_units")

# The Python package has these too.
filegroup(
    name = "worker",
    srcs = glob(["worker/*.py"]),
    visibility = ["//:__pkg__"],
)

# Each file as {name, text}, so that the worker ships inside the program.
genrule(
    name = "python_sources",
    srcs = [
        "boot.py",
        ":worker",
    ],
    outs = ["python_sources.inc"],
    cmd = """for file in $(SRCS); do
        printf '{"%s", R"python(' "$${file##*/}"; cat "$$file"; echo ')python"},'
    done >$@""",
    # A sandbox would hide the sources from a workspace that has Tandem under /tmp.
    tags = ["no-sandbox"],
)

tandem_library(
    name = "gym_env",
    implementation_deps = [
        ":recorded_batch",
        "//envs/agents:agent_specs",
        "//envs/core:info_log",
        "//envs/core:out_of_process_env",
        "//modules/core:global_generator",
        "//modules/core:step_view",
        "//tensordict/layout:numbers",
        "//third_party/nlohmann_json",
    ],
    deps = [
        "//base:args",
        "//envs:env",
        "//envs/core:python_options",
    ],
)

tandem_library(
    name = "python_process",
    implementation_deps = [
        "//base:interpreter",
        "//base:status",
        "//base:text",
        "//third_party/abseil",
        "//third_party/nlohmann_json",
    ],
    textual_hdrs = ["python_sources.inc"],
    deps = [
        "//base:args",
        "//base/process:child_link",
    ],
)

tandem_library(
    name = "python_batch",
    implementation_deps = [
        ":space_kinds",
        "//base:checksum",
        "//envs/agents:agent_specs",
        "//envs/core:warnings",
        "//envs/transforms:keyed",
        "//specs:spec",
        "//tensordict/encoding:stored_form",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
    deps = [
        ":python_process",
        "//base:args",
        "//base:bytes",
        "//envs/core:python_options",
        "//specs:env_specs",
        "//tensordict:key",
        "//third_party/nlohmann_json",
    ],
)

tandem_library(
    name = "space_kinds",
    implementation_deps = ["//envs/transforms:keyed"],
    deps = ["//specs:spec"],
)

tandem_library(
    name = "recorded_batch",
    implementation_deps = [
        "//base:status",
        "//envs/core:info_log",
    ],
    deps = [
        ":action_log",
        ":python_batch",
    ],
)

tandem_library(
    name = "action_log",
    implementation_deps = [
        "//base:checksum",
        "//base:status",
        "//third_party/abseil",
    ],
    deps = [
        ":python_batch",
        "//base:bytes",
    ],
)

tandem_units()
