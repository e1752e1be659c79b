load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "address_test",
    deps = [
        "//distributed/net:address",
        "//tests/support:expect",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "frame_test",
    deps = [
        "//distributed/net:frame",
        "//tests/support:expect",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "transport_test",
    deps = [
        "//distributed/net:address",
        "//distributed/net:frame",
        "//distributed/net:transport",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:loopback_client",
        "//third_party/abseil",
    ],
)
