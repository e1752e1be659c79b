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
        "//base:bytes",
        "//distributed/net:frame",
        "//tests/support:expect",
        "//tests/support:frames",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "transport_test",
    size = "medium",
    # Bazel's sandbox has only one user.
    tags = [
        "no-sandbox",
        "threaded",
    ],
    deps = [
        "//distributed/net:sockets",
        "//distributed/net:transport",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:frames",
        "//tests/support:loopback_client",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "token_test",
    deps = [
        "//distributed/net:token",
        "//tests/support:expect",
        "//tests/support:files",
    ],
)
