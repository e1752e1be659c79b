load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

package(default_testonly = True)

# tools/fuzz builds this again with clang, and with libFuzzer's `main`.
tandem_library(
    name = "libfuzzer_entry",
    hdrs = [],
    deps = [
        ":targets",
        "//tests/support:files",
        "//tests/support:leak_suppressions",
    ],
)

tandem_test(
    name = "mutation_test",
    size = "medium",
    deps = [
        ":targets",
        "//base:rng",
    ],
)

tandem_library(
    name = "targets",
    deps = [
        "//specs:composite",
        "//specs:spec_json",
        "//tensordict:files",
        "//tensordict:shape_ops",
        "//tensordict/encoding:codec",
        "//tests/support:files",
        "//tests/support:frames",
        "//tests/support:sample_messages",
        "//tests/support:tensors",
        "//third_party/abseil",
    ],
)
